// Transforms one vector of rays into an object's local space, and its hits back. This is included inside a
// namespace that defines the vector types and has the contents of geometry/. That namespace also defines
// compute_unless_all(mask, fallback, compute): `fallback` if every lane of a mask of doubles is set, and else
// compute().

// A ray as in Rays, with the members of its Tolerance. `footprint` is in double.
struct WideRay {
  Vec3<Doubles> origin, direction;
  Doubles t_min, t_max, footprint, tolerance_per_t, feature_fraction;
};

// A LocalRay before rounding to float. The caller's t is offset + local t * scale.
template <class Vector>
struct NormalizedRay {
  Vec3<Vector> origin, direction;
  Vector start, end, skipped_distance, tolerance, offset, scale;
};

// A ray in local space that still has the caller's t, clipped to the bounds.
template <class Vector>
struct ClippedRay {
  Vec3<Vector> origin, direction;
  Vector speed, scale;  // the length of `direction`, and its reciprocal
  RaySpan<Vector> span;
};

// The local tolerance where a ray enters the bounds at t is min(at_zero + t * per_t, maximum).
template <class Vector>
struct ToleranceModel {
  Vector at_zero, per_t, maximum;
};

template <class Vector>
HWY_INLINE ClippedRay<Vector> make_unclipped_ray(const Vec3<Vector>& origin, const Vec3<Vector>& direction,
                                                 const RaySpan<Vector>& span) {
  const Vector speed = hn::Sqrt(compute_fused_dot(direction, direction));
  return {origin, direction, speed, make_constant_like(speed, 1) / speed, span};
}

// The same for rays that often have unit length already, as shadow and occlusion rays do. Within 1e-6 of
// that, one term of the series is accurate to 4e-13 and needs no square root or division.
HWY_INLINE ClippedRay<Doubles> make_unclipped_unit_ray(const Vec3<Doubles>& origin,
                                                       const Vec3<Doubles>& direction,
                                                       const RaySpan<Doubles>& span) {
  const Doubles excess = compute_fused_dot(direction, direction) - all_doubles(1);
  const auto is_unit = hn::Abs(excess) < all_doubles(1e-6);
  const Doubles speed = hn::MulAdd(excess, all_doubles(0.5), all_doubles(1)),
                scale = hn::MulAdd(excess, all_doubles(-0.5), all_doubles(1));
  return compute_unless_all(
      is_unit, ClippedRay<Doubles>{origin, direction, speed, scale, span}, [&]() HWY_ATTR {
        const ClippedRay<Doubles> ray = make_unclipped_ray(origin, direction, span);
        return ClippedRay<Doubles>{origin, direction, hn::IfThenElse(is_unit, speed, ray.speed),
                                   hn::IfThenElse(is_unit, scale, ray.scale), span};
      });
}

template <class Vector>
HWY_INLINE ClippedRay<Vector> clip_ray(ClippedRay<Vector> ray, const Vec3<Vector>& low,
                                       const Vec3<Vector>& high) {
  ray.span = clip_to_box(ray.span, low, high, ray.origin, invert_direction(ray.direction, ray.scale));
  return ray;
}

// Moves the origin to t = `offset` and scales the direction to unit length. Idle lanes get zeros and end =
// -1.
template <class Vector>
HWY_INLINE NormalizedRay<Vector> normalize_ray(const ClippedRay<Vector>& ray, Vector offset, Vector t_min,
                                               const ToleranceModel<Vector>& tolerance) {
  const auto& [enter, exit] = ray.span;
  const Vector zero = make_constant_like(offset, 0);
  const Vec3<Vector> origin = get_ray_point(ray.origin, ray.direction, offset), zeros{zero, zero, zero};
  const Vector size = origin.sum_of_magnitudes(), start = (enter - offset) * ray.speed;
  // Embree's limit on coordinates is 1.8e18. A speed of 0 or infinity makes the sum NaN.
  const auto active =
      hn::And(enter <= exit, hn::MulAdd(ray.speed, ray.scale, size + start) < make_constant_like(size, 1e18));
  const Vector requested = at_most(tolerance.maximum, hn::MulAdd(enter, tolerance.per_t, tolerance.at_zero));
  return {
      choose(active, origin, zeros),
      choose(active, ray.direction * ray.scale, zeros),
      hn::IfThenElseZero(active, start),
      hn::IfThenElse(active, at_most(make_constant_like(size, kHorizon), (exit - offset) * ray.speed),
                     make_constant_like(size, -1)),
      hn::IfThenElseZero(active, (enter - t_min) * ray.speed),
      hn::IfThenElseZero(
          active, at_least(size * make_constant_like(size, 8 * kRelativeNoise),
                           hn::IfThenElseZero(requested < make_constant_like(size, kInfinity), requested))),
      offset,
      ray.scale};
}

HWY_INLINE Vec3<Doubles> transform_direction_to_local(Record<LocalSpace> space,
                                                      const Vec3<Doubles>& direction) {
  const auto rows = space.at(&LocalSpace::local_from_world).at(&PlainAffine::rows);
  return {compute_fused_dot(rows[0].get(), direction), compute_fused_dot(rows[1].get(), direction),
          compute_fused_dot(rows[2].get(), direction)};
}

HWY_INLINE Vec3<Doubles> transform_point_to_local(Record<LocalSpace> space, const Vec3<Doubles>& point) {
  const auto rows = space.at(&LocalSpace::local_from_world).at(&PlainAffine::rows);
  return transform_direction_to_local(space, point) +
         Vec3<Doubles>{rows[0][3].get(), rows[1][3].get(), rows[2][3].get()};
}

HWY_INLINE Doubles get_local_tolerance_growth(Record<LocalSpace> space, Doubles world_growth) {
  return hn::Max(world_growth * space.get(&LocalSpace::stretch_ratio), all_doubles(8 * kRelativeNoise));
}

// The ray over [skip_to, min(t_max, nearest)], not yet clipped to the bounds.
HWY_INLINE ClippedRay<Doubles> make_local_ray(Record<LocalSpace> space, const WideRay& ray, Doubles skip_to,
                                              Doubles nearest) {
  const auto ordered = skip_to <= ray.t_max;  // false for NaN
  ClippedRay<Doubles> local = make_unclipped_unit_ray(
      transform_point_to_local(space, ray.origin), transform_direction_to_local(space, ray.direction),
      {skip_to, hn::IfThenElse(ordered, hn::Min(ray.t_max, nearest), all_doubles(-kInfinity))});
  local.span.enter = at_least(all_doubles(-kHorizon) * local.scale, skip_to);
  return local;
}

HWY_INLINE ClippedRay<Doubles> clip_world_ray(Record<LocalSpace> space, const WideRay& ray, Doubles skip_to,
                                              Doubles nearest) {
  const auto bounds = space.at(&LocalSpace::bounds);
  return clip_ray(make_local_ray(space, ray, skip_to, nearest), bounds.get(&PlainBox::low),
                  bounds.get(&PlainBox::high));
}

HWY_INLINE ToleranceModel<Doubles> make_tolerance_model(Record<LocalSpace> space, const WideRay& ray) {
  const Doubles stretch = space.get(&LocalSpace::least_stretch);
  return {ray.footprint * stretch, ray.tolerance_per_t * stretch,
          ray.feature_fraction * space.get(&LocalSpace::feature)};
}

HWY_INLINE NormalizedRay<Doubles> normalize_world_ray(Record<LocalSpace> space, bool marched,
                                                      const WideRay& ray,
                                                      const ClippedRay<Doubles>& clipped) {
  Doubles offset = clipped.span.enter;
  if (!marched) {
    offset =
        hn::IfThenZeroElse(hn::And(clipped.origin.sum_of_magnitudes() <= all_doubles(kMaxKeptOriginDistance),
                                   offset >= all_doubles(0)),
                           offset);
  }
  return normalize_ray(clipped, offset, ray.t_min, make_tolerance_model(space, ray));
}

// How far a bundle extends from its central ray in local space: along each axis, and at most.
struct BundleExtent {
  Vec3<Doubles> along_axes;
  Doubles radius;
};

// Of the origins or of the directions of a Spread.
HWY_INLINE BundleExtent transform_bundle_extent(Record<LocalSpace> space, const Vec3<Doubles>& first_edge,
                                                const Vec3<Doubles>& second_edge, Doubles world_radius) {
  const Vec3<Doubles> a = transform_direction_to_local(space, first_edge),
                      b = transform_direction_to_local(space, second_edge);
  const Vec3<Doubles> box{hn::Abs(a.x) + hn::Abs(b.x), hn::Abs(a.y) + hn::Abs(b.y),
                          hn::Abs(a.z) + hn::Abs(b.z)};
  const Doubles diagonal =
      hn::Sqrt(hn::Max(compute_fused_dot(a + b, a + b), compute_fused_dot(a - b, a - b)));
  return {get_ray_point(box, space.get(&LocalSpace::row_lengths), world_radius),
          hn::MulAdd(world_radius, space.get(&LocalSpace::most_stretch), diagonal)};
}

HWY_INLINE ClippedRay<Doubles> clip_world_cone(Record<LocalSpace> space, const WideRay& ray, Doubles skip_to,
                                               const BundleExtent& at_origin, const BundleExtent& per_t) {
  ClippedRay<Doubles> local = make_local_ray(space, ray, skip_to, ray.t_max);
  const auto bounds = space.at(&LocalSpace::bounds);
  const Vec3<Doubles> above_low = local.origin - (bounds.get(&PlainBox::low) - at_origin.along_axes),
                      below_high = bounds.get(&PlainBox::high) + at_origin.along_axes - local.origin,
                      inverse_rise = invert_direction(per_t.along_axes + local.direction, all_doubles(1)),
                      inverse_fall = invert_direction(per_t.along_axes - local.direction, all_doubles(1));
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    local.span = clip_to_half_space(local.span, above_low[axis], inverse_rise[axis]);
    local.span = clip_to_half_space(local.span, below_high[axis], inverse_fall[axis]);
  }
  return local;
}

// The cone's radius grows by per_t.radius * scale, plus the growth of the tolerance.
HWY_INLINE NormalizedRay<Doubles> normalize_world_cone(Record<LocalSpace> space, const WideRay& ray,
                                                       const ClippedRay<Doubles>& clipped,
                                                       const BundleExtent& at_origin,
                                                       const BundleExtent& per_t) {
  ToleranceModel<Doubles> tolerance = make_tolerance_model(space, ray);
  tolerance.maximum = all_doubles(kInfinity);
  NormalizedRay<Doubles> cone = normalize_ray(clipped, clipped.span.enter, ray.t_min, tolerance);
  cone.tolerance +=
      hn::IfThenElseZero(cone.end >= all_doubles(0), hn::MulAdd(cone.offset, per_t.radius, at_origin.radius));
  return cone;
}

// The world t of a local hit, or infinity if there is none before `nearest`. A mesh has applied t_max itself.
// A marcher runs a little past it, to find surfaces that lie just before.
HWY_INLINE Doubles transform_hit_distance(bool marched, Doubles local_t, Doubles offset, Doubles scale,
                                          Doubles t_min, Doubles t_max, Doubles nearest) {
  const Doubles t = hn::Max(hn::MulAdd(local_t, scale, offset), t_min), infinity = all_doubles(kInfinity);
  auto nearer = hn::And(local_t < infinity, t < nearest);
  if (marched) nearer = hn::AndNot(t > t_max, nearer);
  return hn::IfThenElse(nearer, hn::Min(t, t_max), infinity);
}

struct WorldNormal {
  Vec3<Floats> normal;  // of unit length
  Floats error;
};

HWY_INLINE WorldNormal transform_hit_normal(Record<LocalSpace> space, const Vec3<Floats>& local_normal,
                                            Floats local_error) {
  const auto rows = space.at(&LocalSpace::world_from_local_normal);
  // The factor keeps the smallest triangles' normals from underflowing when they are squared.
  const Vec3<Floats> local = local_normal * all(0x1p40F);
  const Vec3<Floats> normal{compute_fused_dot(rows[0].get(), local), compute_fused_dot(rows[1].get(), local),
                            compute_fused_dot(rows[2].get(), local)};
  const Floats inverse_length = all(1) / hn::Sqrt(at_least(all(1e-37F), compute_fused_dot(normal, normal)));
  return {normal * inverse_length, local_error *
                                       (hn::Sqrt(compute_fused_dot(local, local)) * inverse_length) *
                                       space.get(&LocalSpace::inverse_most_stretch)};
}
