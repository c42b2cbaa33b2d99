// Showing that every ray in a cone meets a solid, by finding a cross-section that lies wholly inside it.
#pragma once

#include "base/local_rays.h"
#include "expr/tape.h"

namespace shadecast::sdf {

// For cones that start just short of the surface: the t of such a cross-section, or infinity if a few tries
// find none. `program` must give the right value within the solid.
void find_cone_occlusion(const expr::Program& program, float lipschitz, const LocalRays& cones,
                         Column<float>& occluded_at);

}  // namespace shadecast::sdf
