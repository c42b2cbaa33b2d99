// Fans of rays from each surface point. find_openness, in light.h, casts them too.
#pragma once

#include "light/light.h"

namespace shadecast {

// The share of a round light that each point sees, weighted by the cosine at the surface. `distance` is to
// the light's centre, and may be infinite. Where it is negative, incident.visibility is left as it is.
void find_soft_visibility(const Light& light, const Casters& casters, const Surfaces& surfaces,
                          const Column<float>& distance, Incident& incident);

}  // namespace shadecast
