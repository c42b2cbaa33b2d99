// Points, directions and normals between object, world, view, clip and tangent space.
// Included once per SIMD target, after <hwy/highway.h>.
#if defined(SHADECAST_SPACE_SPACES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SPACE_SPACES_INL_H
#undef SHADECAST_SPACE_SPACES_INL_H
#else
#define SHADECAST_SPACE_SPACES_INL_H
#endif

#include "space/algebra-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {

// A matrix that moves points. Most are affine, and then nothing need be divided.
struct PointMap {
  Mat4 matrix;
  bool affine;
};

inline PointMap point_map(const Mat4& m) { return {m, hn::AllTrue(Doubles(), is_affine(m))}; }
inline PointMap inverse_point_map(const Mat4& m) { return point_map(inverse(m, 0)); }

inline Vec4 to_clip(const Mat4& m, const Vec3& p) { return m * with_w(p, 1.0); }
inline Vec3 divided(const Vec4& clip) { return (1.0 / clip[3]) * xyz(clip); }
inline Vec3 from_clip(const PointMap& map, const Vec4& clip) { return divided(map.matrix * clip); }

inline Vec3 map_point(const PointMap& map, const Vec3& p) {
  return map.affine ? xyz(to_clip(map.matrix, p)) : divided(to_clip(map.matrix, p));
}

inline Mat3 normal_matrix(const Mat3& m) { return inverse_transpose(m, 0); }
inline Mat3 inverse_linear(const Mat3& m) { return transposed(normal_matrix(m)); }

inline Mat3 inverse_normal_matrix(const Mat3& m) {
  invertible_determinant(m, 0);
  return transposed(m);
}

inline Vec3 map_direction(const Mat3& m, const Vec3& v) { return m * v; }
inline Vec3 map_to_unit(const Mat3& m, const Vec3& v) { return normalized(m * v); }

struct SurfaceMap {
  Mat3 directions, normals;
  Real handedness;
};

inline SurfaceMap surface_map(const Mat3& m) { return {m, normal_matrix(m), sign(determinant(m))}; }

// The columns are the tangent, the bitangent and the normal.
inline Mat3 tangent_frame(const SurfaceMap& map, const Vec3& normal, const Vec4& tangent) {
  const Vec3 n = map_to_unit(map.normals, normal), t = map_to_unit(map.directions, xyz(tangent));
  return transposed(Mat3{t, (tangent[3] * map.handedness) * cross(n, t), n});
}

inline Vec3 tangent_to_object(const Mat3& normals_to_object, const Mat3& frame, const Vec3& v) {
  return map_to_unit(normals_to_object, frame * v);
}

inline Vec3 object_to_tangent(const Mat3& normals_to_world, const Mat3& frame, const Vec3& v) {
  return map_to_unit(transposed(inverse_transpose(frame, 1)), normals_to_world * v);
}

// The eye as a homogeneous point. An orthographic camera's lies infinitely far behind it.
inline Vec4 eye_of(const Mat4& view_from_world, Real is_perspective) {
  const Mat4 columns = transposed(inverse(view_from_world, 0));
  return where(is_perspective > 0.0, columns[3], normalized(columns[2]));
}

inline Vec3 view_direction(const Vec4& eye, const Vec3& p) { return xyz(eye) - eye[3] * p; }
inline Vec3 unit_view_direction(const Vec4& eye, const Vec3& p) { return normalized(view_direction(eye, p)); }

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
