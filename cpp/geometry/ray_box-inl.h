// The slab test of rays against axis-aligned boxes, in float or double. This is included inside a namespace
// that defines the vector types: see simd_rays-inl.h and emitted_rays.h.

template <class Vector>
HWY_INLINE Vector make_constant_like(const Vector&, double value) {
  return hn::Set(hn::DFromV<Vector>(), static_cast<hn::TFromV<Vector>>(value));
}

// A range of a ray's t. It is empty unless enter <= exit.
template <class Vector>
struct RaySpan {
  Vector enter, exit;
};

template <class Vector>
HWY_INLINE RaySpan<Vector> clip_to_slab(const RaySpan<Vector>& span, Vector low, Vector high, Vector origin,
                                        Vector inverse_direction) {
  const Vector a = (low - origin) * inverse_direction, b = (high - origin) * inverse_direction;
  return {at_least(span.enter, hn::Min(a, b)), at_most(span.exit, hn::Max(a, b))};
}

template <class Vector>
HWY_INLINE RaySpan<Vector> clip_to_box(RaySpan<Vector> span, const Vec3<Vector>& low,
                                       const Vec3<Vector>& high, const Vec3<Vector>& origin,
                                       const Vec3<Vector>& inverse_direction) {
  span = clip_to_slab(span, low.x, high.x, origin.x, inverse_direction.x);
  span = clip_to_slab(span, low.y, high.y, origin.y, inverse_direction.y);
  return clip_to_slab(span, low.z, high.z, origin.z, inverse_direction.z);
}

// Keeps the part of `span` where clearance + t / inverse_slope >= 0.
template <class Vector>
HWY_INLINE RaySpan<Vector> clip_to_half_space(const RaySpan<Vector>& span, Vector clearance,
                                              Vector inverse_slope) {
  const Vector t = hn::Neg(clearance) * inverse_slope, zero = make_constant_like(t, 0);
  return {at_least(span.enter, hn::IfThenElse(inverse_slope > zero, t, span.enter)),
          at_most(span.exit, hn::IfThenElse(inverse_slope < zero, t, span.exit))};
}

// The reciprocals of the components of `direction`, by one division. `scale` is about the reciprocal of its
// length. Components below 1e-18 (float) or 1e-100 (double) of the length count as that large.
template <class Vector>
HWY_INLINE Vec3<Vector> invert_direction(const Vec3<Vector>& direction, Vector scale) {
  const Vector smallest = make_constant_like(scale, sizeof(hn::TFromV<Vector>) == 4 ? 1e-18 : 1e-100);
  const Vec3<Vector> unit = direction * scale;
  const Vector x = hn::CopySign(at_least(smallest, hn::Abs(unit.x)), unit.x),
               y = hn::CopySign(at_least(smallest, hn::Abs(unit.y)), unit.y),
               z = hn::CopySign(at_least(smallest, hn::Abs(unit.z)), unit.z);
  const Vector xy = x * y, inverse = make_constant_like(scale, 1) / (xy * z), inverse_xy = inverse * z;
  return Vec3<Vector>{inverse_xy * y, inverse_xy * x, inverse * xy} * scale;
}
