// Rays against the shadow casters, in emitted code.
#pragma once

#include "cuda/scene_traversal.h"

namespace shadecast::cuda {

// As Casters::trace: the nearest surface that is at least half opaque.
WorldHit trace_casters(const SceneKernel& kernel, const WorldRay& ray, Ints layers);

// As Casters::transmit: the fraction of light that passes. `unrolled_mask` is as in TraceQuery.
Floats compute_transmittance(const SceneKernel& kernel, const WorldRay& ray, Ints layers, Ints unrolled_mask);

}  // namespace shadecast::cuda
