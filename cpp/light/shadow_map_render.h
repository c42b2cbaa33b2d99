// Images with one ray for each texel: the depths that a light sees, and the shadow on a flat floor.
#pragma once

#include <optional>

#include "light/light.h"
#include "space/pixel_rays.h"

namespace shadecast {

// Unity's bias, which moves each point of a caster by -(depth * L + normal * (1 - N.L) * N), where L points
// to the light. Both are in world units.
struct CasterBias {
  double depth, normal;
  double slope;  // as in a rasteriser: this many times the change in depth from one texel to the next
};

struct DepthSettings {
  uint32_t layers;                // of the casters
  std::optional<double> epsilon;  // the marchers' tolerance in world units; by default it follows the texels
  std::optional<CasterBias> bias;
  bool writes_visibility;  // 1 for a miss and 0 for a hit, instead of the depth
};

// Fills `depths` (height, width) on all threads. A miss is infinite, and what lies before depth 0 gets 0.
void cast_depths(const Casters& casters, const PixelRays& view, const DepthSettings& settings, float* depths);

// Of the shadow rays from a floor. The footprint is a quarter of a texel.
inline constexpr Tolerance kFloorTolerance{0, 1e-4, 0};
float compute_floor_footprint(const PixelRays& floor);

// The share of a light that reaches each texel of a plane. `floor` has the points as its origins, and the
// unit normal as its one direction.
void cast_onto_floor(const Casters& casters, const Light& light, const PixelRays& floor, float* visibility);

}  // namespace shadecast
