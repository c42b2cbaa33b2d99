#include "scene/ray_transform_emitter.h"

namespace shadecast::emitted {
namespace {

WideRay widen_ray(const WorldRay& ray) {
  return {ray.origin,          ray.direction,       ray.t_min, ray.t_max, convert<double>(ray.footprint),
          ray.tolerance_per_t, ray.feature_fraction};
}

TransformedRay round_to_float(const NormalizedRay<Doubles>& ray, Doubles tolerance_growth) {
  return {{convert<float>(ray.origin), convert<float>(ray.direction), convert<float>(ray.start),
           convert<float>(ray.end), convert<float>(ray.skipped_distance), convert<float>(ray.tolerance),
           convert<float>(tolerance_growth)},
          ray.offset,
          ray.scale};
}

}  // namespace

WorldHit make_world_miss() {
  auto miss = make_zero<WorldHit>();
  miss.t = miss.stalled_at = all_doubles(kInfinity);
  miss.object = miss.primitive = -1;
  return miss;
}

TransformedRay transform_ray_to_local(Record<LocalSpace> space, bool marched, const WorldRay& ray,
                                      Doubles skip_to, Doubles nearest) {
  const WideRay wide = widen_ray(ray);
  return round_to_float(
      normalize_world_ray(space, marched, wide, clip_world_ray(space, wide, skip_to, nearest)),
      get_local_tolerance_growth(space, ray.tolerance_growth));
}

TransformedRay transform_cone_to_local(Record<LocalSpace> space, const WorldRay& ray,
                                       const WorldSpread& spread, Doubles skip_to) {
  const WideRay wide = widen_ray(ray);
  const BundleExtent at_origin = transform_bundle_extent(space, spread.origin_edges[0],
                                                         spread.origin_edges[1], spread.origin_radius),
                     per_t = transform_bundle_extent(space, spread.direction_edges[0],
                                                     spread.direction_edges[1], spread.direction_radius);
  const NormalizedRay<Doubles> cone = normalize_world_cone(
      space, wide, clip_world_cone(space, wide, skip_to, at_origin, per_t), at_origin, per_t);
  return round_to_float(
      cone, hn::MulAdd(per_t.radius, cone.scale, get_local_tolerance_growth(space, ray.tolerance_growth)));
}

WorldHit merge_hit(Record<LocalSpace> space, bool marched, Ints object, const WorldRay& ray,
                   const TransformedRay& local, const LocalHit& hit, bool any_hit, const WorldHit& nearest) {
  const Doubles t = transform_hit_distance(marched, convert<double>(hit.t), local.offset, local.scale,
                                           ray.t_min, ray.t_max, nearest.t);
  const Mask nearer = t < all_doubles(kInfinity);
  WorldHit kept = nearest;
  if (any_hit) {
    kept.t = choose(nearer, all_doubles(-kInfinity), nearest.t);
    return kept;
  }
  if (marched) {
    kept.steps += hit.steps;
    kept.stalled_at =
        at_most(nearest.stalled_at, hn::MulAdd(convert<double>(hit.stalled_at), local.scale, local.offset));
  }
  return compute_if_any(nearer, kept, [&] {
    const WorldNormal world = transform_hit_normal(space, hit.normal, hit.error);
    const WorldHit found{t,
                         object,
                         world.normal,
                         world.error,
                         marched ? Ints(-1) : hit.primitive,
                         marched ? all(0) : hit.u,
                         marched ? all(0) : hit.v,
                         kept.steps,
                         kept.stalled_at};
    return choose(nearer, found, kept);
  });
}

}  // namespace shadecast::emitted
