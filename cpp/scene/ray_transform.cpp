#include "scene/ray_transform.h"

#include <cmath>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scene/ray_transform.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "scene/simd_ray_transform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace ray_transform::HWY_NAMESPACE;

HWY_INLINE WideRay load_world_ray(const Rays& rays, int lane) {
  return {load3(rays.origin.data(), lane),
          load3(rays.direction.data(), lane),
          load(rays.t_min, lane),
          load(rays.t_max, lane),
          load_doubles(rays.footprint, lane),
          all_doubles(rays.tolerance.per_t),
          all_doubles(rays.tolerance.share_of_feature)};
}

// Whether each ray or cone has both ends beyond one face of the bounds, which takes no division. Most shadow
// and occlusion rays do for most objects, such as the floor that they leave.
template <bool kCones>
HWY_INLINE bool is_culled(Record<LocalSpace> space, const WideRay& ray, Doubles start,
                          const BundleExtent& at_origin, const BundleExtent& per_t) {
  const auto rows = space.at(&LocalSpace::local_from_world).at(&PlainAffine::rows);
  const auto bounds = space.at(&LocalSpace::bounds);
  auto misses = hn::Or(ray.t_max < start, start == all_doubles(kInfinity));
  if (hn::AllTrue(kDoubles, misses)) return true;
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    const int axis = i == 2 ? 2 : 1 - i;  // a floor's axis comes first
    const Doubles origin = compute_fused_dot(rows[axis].get(), ray.origin) + rows[axis][3].get();
    Doubles rise = compute_fused_dot(rows[axis].get(), ray.direction), fall = rise;
    Doubles low = bounds.at(&PlainBox::low)[axis].get(), high = bounds.at(&PlainBox::high)[axis].get();
    if constexpr (kCones) {
      rise += per_t.along_axes[axis];
      fall -= per_t.along_axes[axis];
      low -= at_origin.along_axes[axis];
      high += at_origin.along_axes[axis];
    }
    const auto below =
                   hn::And(hn::MulAdd(rise, start, origin) < low, hn::MulAdd(rise, ray.t_max, origin) < low),
               above = hn::And(hn::MulAdd(fall, start, origin) > high,
                               hn::MulAdd(fall, ray.t_max, origin) > high);
    misses = hn::Or(misses, hn::Or(below, above));
    if (hn::AllTrue(kDoubles, misses)) return true;
  }
  return false;
}

HWY_INLINE void store_idle_ray(int lane, LocalRays& local, RayMap& map) {
  const Doubles zero = all_doubles(0);
  store_ray<Doubles>({{zero, zero, zero}, {zero, zero, zero}, zero, all_doubles(-1), zero, zero, zero, zero},
                     true, local, lane);
  store(zero, map.offset, lane);
  store(all_doubles(1), map.scale, lane);
}

template <bool kCones, bool kMarched>
bool transform_batch(const LocalSpace& local_space, const Rays& rays, const BundleExtent& at_origin,
                     const BundleExtent& per_t, const Column<double>& skip_to, const Column<double>& nearest,
                     LocalRays& local, RayMap& map) {
  const LocalSpace copy = local_space;  // which the stores below cannot alias
  const Record<LocalSpace> space = make_record(copy);
  const int count = rays.count;
  int i = 0;
  while (i < count && is_culled<kCones>(space, load_world_ray(rays, i), load(skip_to, i), at_origin, per_t))
    i += kDoubleLanes;
  if (i >= count) return false;
  for (int culled = 0; culled < i; culled += kDoubleLanes) store_idle_ray(culled, local, map);
  Doubles scales = all_doubles(0);
  // Neighbouring vectors tend to agree, so the cheap test is tried only after a miss.
  for (bool missed = false; i < count; i += kDoubleLanes) {
    const WideRay ray = load_world_ray(rays, i);
    const Doubles start = load(skip_to, i);
    if (missed && is_culled<kCones>(space, ray, start, at_origin, per_t)) {
      store_idle_ray(i, local, map);
      continue;
    }
    const ClippedRay<Doubles> clipped = kCones ? clip_world_cone(space, ray, start, at_origin, per_t)
                                               : clip_world_ray(space, ray, start, load(nearest, i));
    missed = hn::AllFalse(kDoubles,
                          hn::And(clipped.span.enter <= clipped.span.exit, start < all_doubles(kInfinity)));
    if (missed) {
      store_idle_ray(i, local, map);
      continue;
    }
    const NormalizedRay<Doubles> normalized =
        kCones ? normalize_world_cone(space, ray, clipped, at_origin, per_t)
               : normalize_world_ray(space, kMarched, ray, clipped);
    store_ray(normalized, kMarched, local, i);
    store(normalized.offset, map.offset, i);
    store(normalized.scale, map.scale, i);
    scales = hn::Max(scales, hn::IfThenElseZero(normalized.end >= all_doubles(0), normalized.scale));
  }
  for (const int end = padded(count); i < end; i += kDoubleLanes) store_idle_ray(i, local, map);
  const Doubles largest_scale = hn::MaxOfLanes(kDoubles, scales);
  local.count = count;
  local.tolerance_growth = static_cast<float>(hn::GetLane(hn::MulAdd(
      per_t.radius, largest_scale, get_local_tolerance_growth(space, all_doubles(rays.tolerance.growth)))));
  return hn::GetLane(largest_scale) > 0;
}

}  // namespace

bool transform_rays(const LocalSpace& space, const Rays& rays, const Column<double>& skip_to,
                    const Column<double>& nearest, LocalRays& local, RayMap& map) {
  const BundleExtent none{broadcast3(0.0, 0.0, 0.0), all_doubles(0)};
  return (space.marched ? transform_batch<false, true> : transform_batch<false, false>)(space, rays, none,
                                                                                        none, skip_to,
                                                                                        nearest, local, map);
}

bool transform_cones(const LocalSpace& space, const Rays& rays, const Spread& spread,
                     const Column<double>& skip_to, LocalRays& cones, RayMap& map) {
  const auto origin_edges = make_record(spread.origin_edges),
             direction_edges = make_record(spread.direction_edges);
  const BundleExtent at_origin =
                         transform_bundle_extent(make_record(space), origin_edges[0].get(),
                                                 origin_edges[1].get(), all_doubles(spread.origin_radius)),
                     per_t = transform_bundle_extent(make_record(space), direction_edges[0].get(),
                                                     direction_edges[1].get(),
                                                     all_doubles(spread.direction_radius));
  return transform_batch<true, true>(space, rays, at_origin, per_t, skip_to, rays.t_max, cones, map);
}

void merge_batch(const LocalSpace& space, int object, const Rays& rays, const RayMap& map,
                 const LocalHits& local, const TraceOptions& options, Hits& hits) {
  const int count = rays.count;
  const bool any_hit = options.any_hit, details = options.details, marched = space.marched;
  Column<float> is_nearer;
  store(all(0), is_nearer, (count - 1) / kLanes * kLanes);
  for (int i = 0; i < count; i += kDoubleLanes) {
    const Doubles offset = load(map.offset, i), scale = load(map.scale, i), nearest = load(hits.t, i);
    const Doubles t = transform_hit_distance(marched, load_doubles(local.t, i), offset, scale,
                                             load(rays.t_min, i), load(rays.t_max, i), nearest);
    const auto nearer = t < all_doubles(kInfinity);
    store(hn::IfThenElse(nearer, any_hit ? all_doubles(-kInfinity) : t, nearest), hits.t, i);
    if (any_hit) continue;
    store(hn::IfThenElseZero(nearer, all_doubles(1)), is_nearer, i);
    if (!details || !marched) continue;
    store(at_most(load(hits.stalled_at, i), hn::MulAdd(load_doubles(local.stalled_at, i), scale, offset)),
          hits.stalled_at, i);
  }
  for (int i = 0; i < count && !any_hit; i += kLanes) {
    if (details && marched) store(load(hits.steps, i) + load(local.steps, i), hits.steps, i);
    const Mask nearer = load(is_nearer, i) > all(0);
    if (hn::AllFalse(kFloats, nearer)) continue;
    const WorldNormal world =
        transform_hit_normal(make_record(space), load3(local.normal.data(), i), load(local.error, i));
    store3(choose(nearer, world.normal, load3(hits.normal.data(), i)), hits.normal.data(), i);
    update(nearer, hn::Set(kInts, object), hits.object, i);
    if (!details) continue;
    update(nearer, world.error, hits.error, i);
    update(nearer, marched ? all(0) : load(local.u, i), hits.u, i);
    update(nearer, marched ? all(0) : load(local.v, i), hits.v, i);
    update(nearer, marched ? hn::Set(kInts, -1) : load(local.primitive, i), hits.primitive, i);
  }
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(transform_rays);
HWY_EXPORT(transform_cones);
HWY_EXPORT(merge_batch);

void LocalSpace::update_derived_members() {
  stretch_ratio = least_stretch / most_stretch;
  inverse_most_stretch = static_cast<float>(1 / most_stretch);
  for (int row = 0; row < 3; ++row) {
    const std::array<double, 4>& entries = local_from_world.rows[row];
    row_lengths[row] = std::hypot(entries[0], entries[1], entries[2]);
    for (int column = 0; column < 3; ++column)
      world_from_local_normal[column][row] = static_cast<float>(entries[column] / most_stretch);
  }
}

bool transform_rays_to_local(const LocalSpace& space, const Rays& rays, const Column<double>& skip_to,
                             const Column<double>& nearest, LocalRays& local, RayMap& map) {
  return HWY_DYNAMIC_DISPATCH(transform_rays)(space, rays, skip_to, nearest, local, map);
}

bool transform_cones_to_local(const LocalSpace& space, const Rays& rays, const Spread& spread,
                              const Column<double>& skip_to, LocalRays& cones, RayMap& map) {
  return HWY_DYNAMIC_DISPATCH(transform_cones)(space, rays, spread, skip_to, cones, map);
}

void merge_hits(const LocalSpace& space, int object, const Rays& rays, const RayMap& map,
                const LocalHits& local, const TraceOptions& options, Hits& hits) {
  HWY_DYNAMIC_DISPATCH(merge_batch)(space, object, rays, map, local, options, hits);
}

bool any_bundle_meets(const PlainBox& box, const Rays& rays, const Spread& spread) {
  LocalSpace world{{{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}}, box, 1, 1, kInfinity, false};
  world.row_lengths = {1, 1, 1};
  LocalRays cones;
  RayMap map;
  return transform_cones_to_local(world, rays, spread, rays.t_min, cones, map);
}

}  // namespace shadecast
#endif
