// Empty space around a surface point, as in clearance.h. Included for Highway's vectors and for emitted code.

// The distance to a box whose corners are relative to the point; infinite if it lies below the horizon.
HWY_INLINE Floats compute_box_clearance(const Vec3<Floats>& low, const Vec3<Floats>& high,
                                        const Vec3<Floats>& normal) {
  Floats square = all(0), height = all(0);
  for (int axis = 0; axis < 3; ++axis) {
    const Floats gap = hn::Max(hn::Max(low[axis], hn::Neg(high[axis])), all(0));
    square += gap * gap;
    height += hn::IfThenZeroElse(normal[axis] == all(0),
                                 normal[axis] * hn::IfThenElse(normal[axis] > all(0), high[axis], low[axis]));
  }
  return hn::IfThenElse(height > all(0), hn::Sqrt(square), all(kInfinity));
}

struct EmptyBalls {
  Floats radius, diameter;  // as in Clearance
  Floats height;            // above the point, at which to measure the field next
};

// One round of the search. `distance` bounds the distance to the field at balls.height, and `rescaling` is
// this round's of kBallRescalings.
HWY_INLINE EmptyBalls widen_empty_balls(const EmptyBalls& balls, Floats distance, Floats rescaling,
                                        Floats footprint, Floats ray_length, Floats min_cosine) {
  // A ball may overlap a surface by this fraction of its radius, which is rounding. The ball is kept so small
  // that the overlap is under a tenth of the footprint.
  constexpr float kOverlap = 1e-6F;
  const Floats sufficient = ray_length / min_cosine;
  const Floats max_height = hn::Min(sufficient * all(0.5F), footprint * all(0.1F / kOverlap));
  const Mask first = rescaling == all(0), fits = distance >= balls.height * all(1 - kOverlap);
  const Floats radius = hn::IfThenElse(first, at_least(balls.radius, distance), balls.radius);
  const Floats diameter = hn::Max(balls.diameter, hn::IfThenElseZero(fits, balls.height + balls.height));
  const Floats height =
      hn::Min(max_height, balls.height * hn::IfThenElse(fits, rescaling, all(1) / rescaling));
  return {hn::IfThenElse(hn::Or(radius >= ray_length, diameter >= sufficient), all(kInfinity), radius),
          diameter, hn::IfThenElse(first, max_height, height)};
}

// How far a ray at this cosine to the normal is clear.
HWY_INLINE Floats compute_clear_distance(Floats radius, Floats diameter, Floats cosine) {
  return hn::Max(radius, diameter * cosine) * all(kShortOfBalls);
}
