// Unity's bias of shadow casters, applied to the rays of a shadow map. Included for Highway's vectors and for
// emitted code.
//
// A ray hits a moved surface where the same ray, moved back, hits the unmoved surface. So casting again
// shrinks outlines as moving vertices does, for fields as for meshes, and with no copy of either.

struct CasterOrientation {
  Vec3<Doubles> normal;   // on the light's side
  Doubles cosine, speed;  // speed is the ray's length per unit of depth
};

HWY_INLINE CasterOrientation orient_caster(const Vec3<Doubles>& direction, const Vec3<Doubles>& normal) {
  const Doubles speed = hn::Sqrt(direction.dot(direction)), along = normal.dot(direction);
  return {normal * hn::CopySign(all_doubles(1), hn::Neg(along)), hn::Abs(along) / speed, speed};
}

// What to add to the origin of the second ray.
HWY_INLINE Vec3<Doubles> compute_bias_shift(Record<CasterBias> bias, const CasterOrientation& first_hit) {
  return first_hit.normal * (bias.get(&CasterBias::normal) * (all_doubles(1) - first_hit.cosine));
}

// The depth to store for the second ray's hit at `t`.
HWY_INLINE Doubles compute_biased_depth(Record<CasterBias> bias, Record<PixelRays> view,
                                        const CasterOrientation& hit, const Vec3<Doubles>& shift, Doubles t) {
  constexpr double kMinCosine = 0.01;  // a surface that the light grazes more has its bias cut off
  const auto compute_rise = [&](auto step) HWY_ATTR {
    return hn::Abs(
        hit.normal.dot(view.at(&PixelRays::origin).get(step) + view.at(&PixelRays::direction).get(step) * t));
  };
  const Doubles rise = hn::Max(compute_rise(&PixelVector::per_x), compute_rise(&PixelVector::per_y));
  // The second hit may be on a surface that has moved in another direction than the first.
  const Doubles normal_offset = bias.get(&CasterBias::normal) * (all_doubles(1) - hit.cosine) -
                                hit.normal.dot(shift) + rise * bias.get(&CasterBias::slope);
  const Doubles ray_offset =
      normal_offset / hn::Max(hit.cosine, all_doubles(kMinCosine)) + bias.get(&CasterBias::depth);
  return hn::IfThenElse(t < all_doubles(kInfinity), t + ray_offset / hit.speed, t);
}
