// What a light gives to a point, and the directions of shadow and occlusion rays. Included for Highway's
// vectors and for emitted code.

HWY_INLINE Floats saturate(Floats value) { return at_most(all(1), at_least(all(0), value)); }

struct LightSample {
  Vec3<Floats> direction;  // toward the light, of unit length
  Floats distance, attenuation;
};

// For a positional light at `offset` from the point.
HWY_INLINE LightSample attenuate_light(Record<LightParameters> light, const Vec3<Floats>& offset) {
  const Floats distance = hn::Sqrt(at_least(all(1e-30F), offset.dot(offset))), inverse = all(1) / distance;
  const Floats relative = distance * light.get(&LightParameters::inverse_range), square = relative * relative;
  const Vec3<Floats> direction = offset * inverse;
  const Record<SpotCone> cone = light.at(&LightParameters::cone);
  const Floats cosine = hn::Neg(direction.dot(cone.get(&SpotCone::axis)));
  const Floats root = saturate(all(1) - square * square) * inverse *
                      saturate((cosine - cone.get(&SpotCone::cos_outer)) * cone.get(&SpotCone::sharpness));
  return {direction, distance, root * root};
}

HWY_INLINE Floats apply_shadow_strength(Floats visibility, Floats strength) {
  return all(1) - strength * (all(1) - visibility);
}

// The sine of a round light's angular radius. `distance` is infinite for a directional light, and negative
// where no ray is cast.
HWY_INLINE Floats compute_light_sine(Floats radius, Floats distance) {
  const Floats sine = hn::IfThenElse(distance < all(kInfinity), radius / distance, radius);
  return hn::IfThenElseZero(distance > all(0), hn::Min(sine, all(0.9999F)));
}

struct TangentFrame {
  Vec3<Floats> axis, tangent, bitangent;
};

// Duff and others, "Building an orthonormal basis, revisited" (2017), rotated about `axis` by an angle with
// this cosine and sine. The discontinuity is moved to y = -0.5, where neither floors nor walls face.
HWY_INLINE TangentFrame build_tangent_frame(const Vec3<Floats>& axis, Floats cosine, Floats sine) {
  const auto [x, y, z] = axis;
  const Floats sign = hn::IfThenElse(y < all(-0.5F), all(-1), all(1)), a = all(-1) / (sign + y),
               b = x * z * a;
  const Vec3<Floats> first{all(1) + sign * x * x * a, hn::Neg(sign * x), sign * b},
      second{b, hn::Neg(z), sign + z * z * a};
  return {axis, first * cosine + second * sine, second * cosine - first * sine};
}

// A ray's angle from the axis of its frame, and where it ends.
struct PolarSample {
  Floats cosine, sine, t_max;
};

// Uniform in the solid angle of a round light, of which the fraction `area` is nearer to the axis than the
// ray. It ends just short of the light.
HWY_INLINE PolarSample sample_light_cone(Floats area, Floats light_sine, Floats distance) {
  const Floats square = light_sine * light_sine;
  const Floats versine =
      area * square / (all(1) + hn::Sqrt(all(1) - square));  // 1 - cos, without cancellation
  const Floats sine_square = versine * (all(2) - versine), cosine = all(1) - versine;
  const Floats to_sphere = cosine - hn::Sqrt(at_least(all(0), square - sine_square)) - all(kLightMargin);
  return {cosine, hn::Sqrt(sine_square),
          hn::IfThenElse(distance < all(kInfinity), distance * to_sphere, distance)};
}

// Uniform over the disc below a hemisphere, which weights directions by their cosine.
HWY_INLINE PolarSample sample_hemisphere(Floats area, Floats distance) {
  return {hn::Sqrt(all(1) - area), hn::Sqrt(area), distance};
}

HWY_INLINE Vec3<Floats> compute_direction(const TangentFrame& frame, const PolarSample& polar,
                                          Record<Azimuth> azimuth) {
  return frame.axis * polar.cosine + frame.tangent * (polar.sine * azimuth.get(&Azimuth::cosine)) +
         frame.bitangent * (polar.sine * azimuth.get(&Azimuth::sine));
}

// Of a shadow ray toward a round light.
HWY_INLINE Floats compute_shadow_weight(const Vec3<Floats>& direction, const Vec3<Floats>& normal) {
  return at_least(all(1e-6F), direction.dot(normal));
}
