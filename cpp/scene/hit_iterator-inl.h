// Stepping a ray past a hit, to the next surface of the same object. Included for scalars and for emitted
// code.

// How fast the ray leaves the solid that it hit, per unit of t; negative if it enters.
HWY_INLINE Doubles compute_exit_rate(const Vec3<Doubles>& direction, const Vec3<Floats>& normal) {
  return direction.dot(convert<double>(normal));
}

// How far a hit's t must move to be clear of its surface.
HWY_INLINE Doubles compute_hit_margin(const Vec3<Doubles>& direction, const Vec3<Floats>& normal,
                                      Floats error, Doubles t) {
  const Doubles rate = hn::Abs(compute_exit_rate(direction, normal));
  return convert<double>(error) * 2.0 / hn::Max(rate, direction.sum_of_magnitudes() * 1e-2) +
         hn::Abs(t) * 1e-14;
}

// The dilation of a fractal or a custom field is hit once more, just behind the first hit.
HWY_INLINE Mask is_repeated_hit(Doubles t, Doubles margin, Doubles exit_rate, Doubles previous_exit_rate,
                                Doubles search_start) {
  return hn::And(exit_rate * previous_exit_rate > 0.0, t < search_start + margin * 32.0);
}
