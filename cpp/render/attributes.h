// The inputs of materials at a batch of hits, in SIMD.
#pragma once

#include "light/light.h"
#include "render/palette.h"

namespace shadecast {

using Attributes = std::array<Column<float>, kLightDirection>;

// Fills in at least `wanted`, except the screen's coordinates and the openness, which only the caller knows,
// and returns all that it did fill in. Lanes that miss get any value.
InputSet find_attributes(const Scene& scene, const Palette& palette, const Rays& rays, const Hits& hits,
                         InputSet wanted, Attributes& attributes);

// Marks the lanes for which is_at_terminator() holds, and returns whether there are any.
bool find_terminator(const Light& light, const Surfaces& surfaces, const Attributes& attributes,
                     Column<int32_t>& at_terminator);

}  // namespace shadecast
