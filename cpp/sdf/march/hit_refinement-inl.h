// Moves one vector of hits onto the surface, within the interval where the sign changed. This is included
// after march_steps-inl.h, in the same way.

// A field that is not a distance bound may jump, so its bracket is halved this many times first.
inline constexpr int kBisectionCount = 10;

HWY_INLINE Floats get_midpoint(const MarchPosition& bracket) {
  return (bracket.t + bracket.last_t) * all(0.5F);
}

// `crossed_value` has the field's sign at bracket.t.
HWY_INLINE MarchPosition bisect_bracket(const MarchPosition& bracket, Floats midpoint_value,
                                        Floats crossed_value) {
  const Mask crossed = midpoint_value * hn::CopySign(all(1), crossed_value) > all(0);
  const Floats midpoint = get_midpoint(bracket);
  return {hn::IfThenElse(crossed, midpoint, bracket.t), hn::IfThenElse(crossed, bracket.last_t, midpoint)};
}

struct RefinedHit {
  Floats t;
  Vec3<Floats> normal;  // of about unit length
  Floats residual;      // the length of the Newton step before it was limited; may be NaN
};

// One Newton step from `t`, which is an end of `bracket`. `value` and `gradient` are without dilation.
HWY_INLINE RefinedHit take_newton_step(bool dilated, Record<MarchConstants> constants, const LocalRay& ray,
                                       const MarchPosition& bracket, Floats t, Floats value,
                                       const Vec3<Floats>& gradient) {
  const Floats steepness = gradient.sum_of_magnitudes();
  const Mask has_normal = hn::And(steepness > all(1e-37F), steepness < all(1e37F));
  // Negating the exponent gives 1 to 1.125 times the reciprocal.
  const Floats inverse_steepness =
      hn::BitCast(kFloats, hn::Set(kInts, 0x7F000000) - hn::BitCast(kInts, steepness));
  const Floats slope = compute_fused_dot(gradient, ray.direction), overshoot = value / slope,
               residual = hn::Abs(overshoot);
  // A grazing ray's tangent plane says little about where the surface is.
  const Mask reliable = hn::And(
      has_normal, residual < all(4) * hn::Max(get_ray_tolerance(ray, t), hn::Abs(value) * inverse_steepness));
  const Floats estimate = t - hn::IfThenElseZero(reliable, overshoot);
  // Sphere tracing counts a value within the rounding error as no crossing, so last_t may be that far inside.
  const Floats value_error =
      (ray.origin.largest_magnitude() + constants.get(&MarchConstants::least_size) + t) *
      (all(2 * kRelativeNoise) * constants.get(&MarchConstants::value_error_scale));
  const Mask before_bracket = (bracket.last_t - estimate) * hn::Abs(slope) > value_error;
  Floats refined = hn::IfThenElse(before_bracket, bracket.last_t, at_most(bracket.t, estimate));
  // The bracket of a dilated surface holds no zero of the field itself.
  if (dilated) refined = hn::IfThenElse(value > all(0), estimate, refined);
  return {refined, choose(has_normal, gradient * inverse_steepness, ray.direction * all(-1)), residual};
}

// Where the operands of a minimum or maximum differ in scale, only one end of the bracket may have the
// gradient of the operand that changed sign. Its Newton step is the shorter one.
HWY_INLINE RefinedHit choose_refined_hit(const RefinedHit& crossed_end, const RefinedHit& other_end) {
  const Mask other = other_end.residual * all(4) < at_most(all(kInfinity), crossed_end.residual);
  return {hn::IfThenElse(other, other_end.t, crossed_end.t),
          choose(other, other_end.normal, crossed_end.normal),
          hn::IfThenElse(other, other_end.residual, crossed_end.residual)};
}

// LocalHit::error.
HWY_INLINE Floats get_hit_error(Record<MarchConstants> constants, const LocalRay& ray, Floats t) {
  const Floats size =
      hn::MulAdd(constants.get(&MarchConstants::least_size), all(0.25F), ray.origin.largest_magnitude() + t);
  return hn::MulAdd(get_ray_tolerance(ray, t), all(0.25F), size * all(8 * kRelativeNoise));
}
