// Masks, transparent surfaces and volumes along one camera ray, in emitted code.
#pragma once

#include "cuda/surface_shading.h"

namespace shadecast::cuda {

#include "render/compositing-inl.h"

struct CameraSample {
  WorldRay ray;
  std::array<Floats, 2> screen_uv;
  Ints rotation;  // as in SurfacePoint
};

// Replaces `hit`, which is on the opaque instances, wherever a transparent one stops the ray earlier. Without
// `blends`, any visible surface does. With `shades`, it returns the blend of all that lies in front.
Premultiplied resolve_transparency(const SceneKernel& kernel, const CameraSample& sample,
                                   const Variable<WorldHit>& hit, Mask blends, bool shades,
                                   bool occluded_lighting);

}  // namespace shadecast::cuda
