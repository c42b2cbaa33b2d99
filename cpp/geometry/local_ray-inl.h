// One vector of LocalRays or LocalHits. This is included inside a namespace that defines the vector types:
// see simd_rays-inl.h and emitted_rays.h.

// `direction` has unit length. A lane with end < start is idle.
struct LocalRay {
  Vec3<Floats> origin, direction;
  Floats start, end;
  Floats skipped_distance;  // through empty space, before `start`
  Floats tolerance, tolerance_growth;
};

struct LocalHit {
  Floats t;  // infinite for a miss
  Vec3<Floats> normal;
  Floats error;
  Ints primitive;
  Floats u, v, steps, stalled_at;
};

template <class Vector>
HWY_INLINE Vec3<Vector> get_ray_point(const Vec3<Vector>& origin, const Vec3<Vector>& direction, Vector t) {
  return {hn::MulAdd(direction.x, t, origin.x), hn::MulAdd(direction.y, t, origin.y),
          hn::MulAdd(direction.z, t, origin.z)};
}

HWY_INLINE Vec3<Floats> get_ray_point(const LocalRay& ray, Floats t) {
  return get_ray_point(ray.origin, ray.direction, t);
}

// For a cone, this is the radius.
HWY_INLINE Floats get_ray_tolerance(const LocalRay& ray, Floats t) {
  return hn::MulAdd(ray.tolerance_growth, t, ray.tolerance);
}

template <class Vector>
HWY_INLINE Vector compute_fused_dot(const Vec3<Vector>& a, const Vec3<Vector>& b) {
  return hn::MulAdd(a.x, b.x, hn::MulAdd(a.y, b.y, a.z * b.z));
}
