// Projection from a light, between a plane and the sphere that hangs from the light toward that plane.
// Included once per SIMD target, after <hwy/highway.h>.
#if defined(SHADECAST_SPACE_STEREOGRAPHIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SPACE_STEREOGRAPHIC_INL_H
#undef SHADECAST_SPACE_STEREOGRAPHIC_INL_H
#else
#define SHADECAST_SPACE_STEREOGRAPHIC_INL_H
#endif

#include "space/algebra-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {

// The light, the plane's unit normal, and (the light's height, the sphere's radius, the wall's thickness).
using Lamp = Mat3;

// The ray from the light through a point. One that does not head for the plane has a NaN drop.
struct LampRay {
  HWY_INLINE LampRay(const Lamp& lamp, const Vec3& point) : way(point - lamp[0]), drop(-dot(way, lamp[1])) {
    drop = where(drop > 0.0, drop, kNaN);
  }

  Vec3 way;
  Real drop;
};

inline Vec3 onto_plane(const Lamp& lamp, const Vec3& point) {
  const LampRay ray(lamp, point);
  return lamp[0] + (lamp[2][0] / ray.drop) * ray.way;
}

inline Vec3 onto_sphere(const Lamp& lamp, const Vec3& point) {
  const LampRay ray(lamp, point);
  return lamp[0] + (2.0 * lamp[2][1] * ray.drop / dot(ray.way, ray.way)) * ray.way;
}

// Where the ray enters the wall, and where it leaves it. The wall lies just within the sphere, except near
// the light: a ray that passes through less than its thickness there has the rest added outside.
inline Mat<2, 3> through_wall(const Lamp& lamp, const Vec3& point) {
  const LampRay ray(lamp, point);
  const Real radius = lamp[2][1], thickness = lamp[2][2], per_length = 1.0 / sqrt(dot(ray.way, ray.way));
  const Real middle = radius * ray.drop * per_length;  // where the ray is nearest to the sphere's centre
  const Real passing = sqrt(max(radius * radius - middle * middle, 0.0));
  const auto leaving = [&](Real shell) HWY_ATTR {
    return lamp[0] + ((middle + sqrt((shell - passing) * (shell + passing))) * per_length) * ray.way;
  };
  const Real inner = max(radius - thickness, passing);
  return {leaving(inner), leaving(inner + thickness)};
}

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
