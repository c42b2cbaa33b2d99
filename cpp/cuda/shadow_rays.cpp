#include "cuda/shadow_rays.h"

#include "cuda/materials.h"
#include "render/walk.h"

namespace shadecast::cuda {
namespace {

// Calls visit(hit, alpha) at each visible surface of the transparent casters before get_end(). It returns
// whether the ray stops there.
void for_each_caster_surface(const SceneKernel& kernel, const WorldRay& ray, Ints layers,
                             const std::function<Doubles()>& get_end,
                             const std::function<Mask(const WorldHit&, Floats)>& visit) {
  for_each_transparent(kernel, ray, get_end, [&](Ints index) {
    const Record<DeviceInstance> instance = kernel.get_instance(index);
    WorldRay clipped = ray;
    clipped.t_max = get_end();
    const Mask casts = ((instance.get(&DeviceInstance::shadow_layers) & layers) != 0) &
                       !instance.get(&DeviceInstance::is_volume);
    emit_if(casts & (clipped.t_min <= clipped.t_max), [&] {
      for_each_hit(kernel, index, clipped, [&](const WorldHit& hit) {
        const Floats alpha = evaluate_alpha(kernel, {ray, hit, {0.0F, 0.0F}}, true);
        return compute_if_any((alpha > 0.0F) & !MaterialRecord(kernel, hit).has_role(Role::kMask),
                              Mask(false), [&] { return visit(hit, alpha); });
      });
    });
  });
}

}  // namespace

WorldHit trace_casters(const SceneKernel& kernel, const WorldRay& ray, Ints layers) {
  const Variable<WorldHit> nearest(trace_opaque(kernel, ray, {layers}));
  for_each_caster_surface(
      kernel, ray, layers, [&] { return hn::Min(ray.t_max, nearest.get().t); },
      [&](const WorldHit& hit, Floats alpha) {
        nearest.set_where(alpha >= 0.5F, hit);
        return alpha >= 0.5F;
      });
  return nearest.get();
}

Floats compute_transmittance(const SceneKernel& kernel, const WorldRay& ray, Ints layers,
                             Ints unrolled_mask) {
  struct Arguments {
    WorldRay ray;
    Ints layers, unrolled_mask;
  };
  const auto compute = [&](const Arguments& given) {
    const WorldHit hit = trace_opaque(kernel, given.ray, {given.layers, true, given.unrolled_mask});
    const Variable<Floats> transmittance(hn::IfThenZeroElse(hit.t < double{kInfinity}, all(1)));
    for_each_caster_surface(
        kernel, given.ray, given.layers,
        [&] { return choose(transmittance.get() > 0.0F, given.ray.t_max, all_doubles(-kInfinity)); },
        [&](const WorldHit&, Floats alpha) {
          const Floats remainder = transmittance.get() * (1.0F - alpha);
          transmittance.set(hn::IfThenZeroElse(remainder < kNegligible, remainder));
          return remainder < kNegligible;
        });
    return transmittance.get();
  };
  return call_function("compute_transmittance", false, Arguments{ray, layers, unrolled_mask}, compute);
}

}  // namespace shadecast::cuda
