// The colour of one hit under the scene's lights, in emitted code.
#pragma once

#include "cuda/lighting.h"
#include "cuda/materials.h"

namespace shadecast::cuda {

SurfacePoint make_surface_point(const WorldRay& ray, const WorldHit& hit, Ints layers, Ints rotation);

struct ShadedSurface {
  Vec3<Floats> color;
  Mask is_drawn;  // false for an occluder
  Floats ambient_visibility;
};

// `rotation` is as in SurfacePoint. Without `occluded_lighting`, the ambient visibility is 1.
ShadedSurface shade_surface(const SceneKernel& kernel, const ShadingPoint& point, Ints rotation,
                            bool occluded_lighting);

}  // namespace shadecast::cuda
