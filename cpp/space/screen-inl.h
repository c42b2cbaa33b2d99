// From clip space to the screen and back: screen positions, depth, and tricks with a vertex in clip space.
// Included once per SIMD target, after <hwy/highway.h>.
#if defined(SHADECAST_SPACE_SCREEN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SPACE_SCREEN_INL_H
#undef SHADECAST_SPACE_SCREEN_INL_H
#else
#define SHADECAST_SPACE_SCREEN_INL_H
#endif

#include <tuple>

#include "space/spaces-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {

// A convention for normalised device coordinates. Stored depth runs from 0 to 1 as z grows.
struct Ndc {
  Real top_y, near_z, far_z;

  Real lowest_z() const { return min(near_z, far_z); }
  Real z_from_stored(Real stored) const { return multiply_add(stored, abs(far_z - near_z), lowest_z()); }
  Vec2 xy_from_uv(const Vec2& uv) const { return {2.0 * uv[0] - 1.0, top_y * (2.0 * uv[1] - 1.0)}; }
};

inline Ndc ndc_of(const Vec3& packed) { return {packed[0], packed[1], packed[2]}; }

inline Vec4 ndc_to_clip(const Vec3& ndc, Real w) { return with_w(w * ndc, w); }

inline Vec4 undivided_screen(const Ndc& ndc, const Vec4& clip) {
  return {0.5 * (clip[0] + clip[3]), 0.5 * (ndc.top_y * clip[1] + clip[3]), clip[2], clip[3]};
}

// Dividing by a negative w would put a point behind the camera on the screen.
inline Vec2 divided_screen(const Vec4& screen) {
  return where(screen[3] > 0.0, 1.0 / screen[3], kNaN) * Vec2{screen[0], screen[1]};
}

inline Vec2 clip_to_uv(const Ndc& ndc, const Vec4& clip) {
  return divided_screen(undivided_screen(ndc, clip));
}

inline Vec2 ndc_to_uv(const Ndc& ndc, const Vec3& point) {
  const Vec4 screen = undivided_screen(ndc, with_w(point, 1.0));
  return {screen[0], screen[1]};
}

inline Vec3 uv_to_ndc(const Ndc& ndc, const Vec2& uv, Real stored) {
  const Vec2 xy = ndc.xy_from_uv(uv);
  return {xy[0], xy[1], ndc.z_from_stored(stored)};
}

// `frame` holds the pixels per unit of u and of v, and the row at which v is 0.
inline Vec2 uv_to_pixel(const Vec3& frame, const Vec2& uv) {
  return {uv[0] * frame[0], multiply_add(uv[1], frame[1], frame[2])};
}

inline Vec2 pixel_to_uv(const Vec3& frame, const Vec2& pixel) {
  return {pixel[0] / frame[0], (pixel[1] - frame[2]) / frame[1]};
}

template <int kCorners, int kChannels>
Vec<kChannels> interpolate(const Mat<kCorners, kChannels>& values, const Vec<kCorners>& w,
                           Vec<kCorners> weights) {
  Real sum = 0.0;
  for (int i = 0; i < kCorners; ++i) {
    weights[i] = weights[i] / w[i];
    sum = sum + weights[i];
  }
  return transposed(values) * ((1.0 / sum) * weights);
}

struct VertexMaps {
  PointMap world_from_object, view_from_world;
  Mat4 clip_from_view;
  Ndc ndc;
};

inline VertexMaps vertex_maps(const Mat4& model, const Mat4& view, const Mat4& projection, const Vec3& ndc) {
  return {point_map(model), point_map(view), projection, ndc_of(ndc)};
}

inline std::tuple<Vec3, Vec3, Vec4, Vec4, Vec2> vertex_positions(const VertexMaps& maps, const Vec3& p) {
  const Vec3 world = map_point(maps.world_from_object, p), view = map_point(maps.view_from_world, world);
  const Vec4 clip = to_clip(maps.clip_from_view, view), screen = undivided_screen(maps.ndc, clip);
  return {world, view, clip, screen, divided_screen(screen)};
}

// Every measure of depth is (a x + b) / (c x + d) of every other, with the matrix [[a, b], [c, d]].
inline Real convert_depth(const Mat<2>& m, Real x) {
  const Vec2 limit{m[0][0] * sign(x), where(equal(m[1][0], 0.0), 0.0, m[1][0] * sign(x))};
  const Vec2 fraction = where(equal(abs(x), kInfinity), limit, m * Vec2{x, 1.0});
  return fraction[0] / fraction[1];
}

struct Screen {
  Mat4 matrix;
  Ndc ndc;
};

inline Screen inverse_screen(const Mat4& m, const Vec3& ndc) { return {inverse(m, 0), ndc_of(ndc)}; }

inline Screen forward_screen(const Mat4& m, const Vec3& ndc) {
  inverse(m, 0);  // for its check
  return {m, ndc_of(ndc)};
}

inline Vec3 depth_to_world(const Screen& screen, Real stored, const Vec2& uv) {
  const Vec3 point = uv_to_ndc(screen.ndc, uv, stored);
  const Vec4 world = to_clip(screen.matrix, point);
  const Mask empty = equal(stored, where(screen.ndc.far_z > screen.ndc.near_z, 1.0, 0.0));
  return divided(with_w(xyz(world), where(empty, kNaN, world[3])));
}

// A pixel's ray is where the planes of its column and of its row meet, in either projection.
inline Real distance_per_depth(const Screen& screen, const Vec2& uv) {
  const Vec2 xy = screen.ndc.xy_from_uv(uv);
  const Mat4& m = screen.matrix;
  const Vec3 ray = cross(xyz(m[0]) - xy[0] * xyz(m[3]), xyz(m[1]) - xy[1] * xyz(m[3]));
  return length(ray) / abs(ray[2]);
}

inline Real depth_to_distance(const Screen& screen, Real depth, const Vec2& uv) {
  return depth * distance_per_depth(screen, uv);
}

inline Real distance_to_depth(const Screen& screen, Real distance, const Vec2& uv) {
  return distance / distance_per_depth(screen, uv);
}

// Takes the depth that the vertex would have `distance` further along -z, at its present w. A vertex that is
// pulled past the eye stops just short of it, where it would otherwise come round to the far side.
inline Vec4 push_depth(const Mat4& projection, Vec4 clip, Real distance) {
  const Real w = clip[3], moved_w = w - distance * projection[3][2];
  const Real ratio = where(equal(w, moved_w), 1.0, w / where(w > 0.0, max(moved_w, 1e-12 * w), moved_w));
  clip[2] = (clip[2] - distance * projection[2][2]) * ratio;
  return clip;
}

inline Vec4 push_stored_depth(const Ndc& ndc, Vec4 clip, Real amount) {
  clip[2] = multiply_add(amount * (ndc.far_z - ndc.near_z), clip[3], clip[2]);
  return clip;
}

inline Vec4 clamp_depth(const Ndc& ndc, Vec4 clip) {
  const Real z = clip[2], w = clip[3], lowest = ndc.lowest_z() * w;
  clip[2] = where(w > 0.0, where(z < lowest, lowest, where(z > w, w, z)), z);
  return clip;
}

struct Outline {
  Vec2 scale;  // from a view-space offset to clip space
  Mask ignores_distance;
};

inline Outline outline(const Mat4& projection, const Vec2& ignores_distance_and_fov) {
  const Real zoom = where(ignores_distance_and_fov[1] > 0.0, abs(projection[1][1]), 1.0);
  return {Vec2{projection[0][0], projection[1][1]} / zoom, ignores_distance_and_fov[0] > 0.0};
}

inline Outline pixel_outline(const Mat4& projection, const Vec2& image_size) {
  const Vec2 scale{sign(projection[0][0]) / image_size[0], sign(projection[1][1]) / image_size[1]};
  return {2.0 * scale, equal(0.0, 0.0)};
}

// The normal is made unit in its first kAxes components: 3 lets the outline thin as a surface turns to face
// the camera, and 2 does not.
template <int kAxes>
Vec4 extrude(const Outline& style, Vec4 clip, Vec3 normal, Real thickness) {
  if constexpr (kAxes == 2) normal[2] = 0.0;
  const Vec3 offset = (thickness * where(style.ignores_distance, clip[3], 1.0)) * normalized(normal);
  for (int i = 0; i < 2; ++i) clip[i] = multiply_add(offset[i], style.scale[i], clip[i]);
  return clip;
}

// The two vectors of PixelRays (pixel_rays.h), one after the other, each with a row per coefficient.
using RayCoefficients = Mat<6, 3>;

inline std::tuple<Vec3, Vec3> pixel_ray(const RayCoefficients& c, const Vec2& pixel) {
  return {c[0] + pixel[0] * c[1] + pixel[1] * c[2], c[3] + pixel[0] * c[4] + pixel[1] * c[5]};
}

inline std::tuple<Vec3, Vec3> unit_pixel_ray(const RayCoefficients& c, const Vec2& pixel) {
  const auto [origin, direction] = pixel_ray(c, pixel);
  return {origin, normalized(direction)};
}

inline Vec3 unproject(const RayCoefficients& c, Real depth, const Vec2& pixel) {
  const auto [origin, direction] = pixel_ray(c, pixel);
  return origin + where(is_finite(depth), depth, kNaN) * direction;
}

// The matrix gives (column w, row w, depth, w).
inline Vec3 project(const Mat4& pixel_from_world, const Vec3& p) {
  const Vec4 h = to_clip(pixel_from_world, p);
  const Vec2 pixel = divided_screen(with_w(xyz(h), where(h[2] >= 0.0, h[3], 0.0)));
  return {pixel[0], pixel[1], h[2]};
}

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
