// Rays against the instances of a scene, in emitted code.
#pragma once

#include <optional>

#include "cuda/scene_kernel.h"

namespace shadecast::cuda {

struct TraceQuery {
  std::optional<Ints> caster_layers{};  // if set, only the instances that cast shadows in one of them
  bool any_hit = false;
  Ints unrolled_mask = -1;  // bit i is clear if the ray is known to miss unrolled instance i
};

// The nearest hit on an opaque instance. With `any_hit`, only whether its t is below infinity has a meaning.
WorldHit trace_opaque(const SceneKernel& kernel, const WorldRay& ray, const TraceQuery& query);

// Calls visit(index) for each transparent instance whose bounds the ray may enter before get_end(), which
// `visit` may lower.
void for_each_transparent(const SceneKernel& kernel, const WorldRay& ray,
                          const std::function<Doubles()>& get_end, const std::function<void(Ints)>& visit);

struct MarchTotals {
  Floats steps;
  Doubles stalled_at;
};

// Calls visit(hit) for each surface of one instance along the ray in turn, until that returns true.
MarchTotals for_each_hit(const SceneKernel& kernel, Ints instance, const WorldRay& ray,
                         const std::function<Mask(const WorldHit&)>& visit);

// compute_hit_margin() and compute_exit_rate() of scene/hit_iterator-inl.h.
Doubles get_hit_margin(const WorldRay& ray, const WorldHit& hit);
Mask is_exit(const WorldRay& ray, const WorldHit& hit);

}  // namespace shadecast::cuda
