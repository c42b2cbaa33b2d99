// Building matrices and taking them apart. Angles are in degrees and quaternions are (x, y, z, w).
#include <numbers>

#include "base/simd.h"
#include "space/kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/matrix_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "space/kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

Real round(Real a) { return hn::Round(a.lanes); }

// The cosine and the sine. Whole quarter turns come off in degrees, so that right angles are exact.
Vec2 on_unit_circle(Real degrees) {
  const Real quarters = round(degrees * (1.0 / 90));
  const Real sine = hn::Sin(Doubles(), ((degrees - 90.0 * quarters) * kDegree).lanes);
  const Real cosine = sqrt(1.0 - sine * sine);  // well conditioned within 45 degrees of zero
  const Real quadrant = quarters - 4.0 * round(quarters * 0.25);
  const Real turn_cosine = 1.0 - abs(quadrant), turn_sine = where(abs(quadrant) > 1.0, 0.0, quadrant);
  return {cosine * turn_cosine - sine * turn_sine, sine * turn_cosine + cosine * turn_sine};
}

// atan2 in degrees, from the arctangent of a ratio that is at most 1.
HWY_NOINLINE Real angle_of(Real x, Real y) {
  const Mask steep = abs(y) > abs(x);
  const Real larger = max(abs(x), abs(y));
  const Real ratio = where(equal(larger, 0.0), 0.0, where(steep, abs(x), abs(y)) / larger);
  const Real small = Real(hn::Atan(Doubles(), ratio.lanes)) / kDegree;
  const Real acute = where(steep, 90.0 - small, small);
  return sign(y) * where(x < 0.0, 180.0 - acute, acute);
}

template <int kSize>
Real checked_length(const Vec<kSize>& v, int input, const char* must = "be finite and not zero") {
  const Real size = length(v);
  require(hn::And(size > 0.0, is_finite(size)), input, must);
  return size;
}

Mat3 diagonal(const Vec3& v) { return {Vec3{v[0], 0.0, 0.0}, Vec3{0.0, v[1], 0.0}, Vec3{0.0, 0.0, v[2]}}; }

// Rodrigues' formula, arranged to leave a coordinate axis exactly where it is.
HWY_NOINLINE Mat3 rotation_about(const Vec3& unit_axis, Real degrees) {
  const Vec2 turn = on_unit_circle(degrees);
  const Mat3 along{unit_axis[0] * unit_axis, unit_axis[1] * unit_axis, unit_axis[2] * unit_axis};
  const Real x = turn[1] * unit_axis[0], y = turn[1] * unit_axis[1], z = turn[1] * unit_axis[2];
  const Mat3 around{Vec3{0.0, -z, y}, Vec3{z, 0.0, -x}, Vec3{-y, x, 0.0}};
  return along + turn[0] * (diagonal({1.0, 1.0, 1.0}) - along) + around;
}

// An Euler order is two matrices. The rows of the first are the fixed axes, in the order of the turns. The
// second takes the angles as the user lists them to the angles of those turns.
using EulerOrder = Mat<6, 3>;

Mat3 axes_of(const EulerOrder& order) { return {order[0], order[1], order[2]}; }
Mat3 turns_from_angles(const EulerOrder& order) { return {order[3], order[4], order[5]}; }

Mat3 euler_rotation(const EulerOrder& order, const Vec3& angles) {
  const Vec3 turns = turns_from_angles(order) * angles;
  const Mat3 first_two = product(rotation_about(order[1], turns[1]), rotation_about(order[0], turns[0]));
  return product(rotation_about(order[2], turns[2]), first_two);
}

Mat3 quaternion_rotation(const Vec4& q) {
  checked_length(q, 0);
  const auto [x, y, z, w] = q.items;
  const Mat3 half{Vec3{-(y * y + z * z), x * y - z * w, x * z + y * w},
                  Vec3{x * y + z * w, -(x * x + z * z), y * z - x * w},
                  Vec3{x * z - y * w, y * z + x * w, -(x * x + y * y)}};
  return diagonal({1.0, 1.0, 1.0}) + (2.0 / dot(q, q)) * half;
}

// Each row of 4 q q^T is a multiple of q, and the one with the largest diagonal entry is the most accurate.
Vec4 quaternion_of(const Mat3& r) {
  const Real xy = r[0][1] + r[1][0], xz = r[0][2] + r[2][0], yz = r[1][2] + r[2][1];
  const Real xw = r[2][1] - r[1][2], yw = r[0][2] - r[2][0], zw = r[1][0] - r[0][1];
  const Mat4 outer{Vec4{1.0 + r[0][0] - r[1][1] - r[2][2], xy, xz, xw},
                   Vec4{xy, 1.0 - r[0][0] + r[1][1] - r[2][2], yz, yw},
                   Vec4{xz, yz, 1.0 - r[0][0] - r[1][1] + r[2][2], zw},
                   Vec4{xw, yw, zw, 1.0 + r[0][0] + r[1][1] + r[2][2]}};
  Vec4 best = outer[3];
  Real largest = outer[3][3];
  for (int i = 0; i < 3; ++i) {
    best = where(outer[i][i] > largest, outer[i], best);
    largest = max(largest, outer[i][i]);
  }
  return best / (sign(best[3]) * length(best));
}

// Splits a matrix into the quaternion and the scale. A mirror becomes a negative scale along x.
std::tuple<Vec4, Vec3> rotation_and_scale(const Mat3& m, int input) {
  const Real volume = invertible_determinant(m, input);
  Mat3 axes = transposed(m);
  const Vec3 scale{sign(volume) * length(axes[0]), length(axes[1]), length(axes[2])};
  for (int i = 0; i < 3; ++i) axes[i] = axes[i] / scale[i];
  const Real shear = length(Vec3{dot(axes[0], axes[1]), dot(axes[1], axes[2]), dot(axes[2], axes[0])});
  require(shear < 1e-3, input, "have no shear");  // loose enough for entries copied with four decimals
  return {quaternion_of(transposed(axes)), scale};
}

Mat4 translate(const Vec3& offset) { return affine(diagonal({1.0, 1.0, 1.0}), offset); }
Mat4 scale(const Vec3& factors) { return affine(diagonal(factors)); }
Mat4 from_euler(const EulerOrder& order, const Vec3& angles) { return affine(euler_rotation(order, angles)); }
Mat4 from_quaternion(const Vec4& q) { return affine(quaternion_rotation(q)); }
Mat4 invert(const Mat4& m) { return inverse(m, 0); }
Mat4 compose(const Mat4& outer, const Mat4& inner) { return product(outer, inner); }

Mat4 change_basis(const Mat<8, 4>& change_and_inverse, const Mat4& m) {
  const auto& rows = change_and_inverse.items;
  return product(Mat4{rows[0], rows[1], rows[2], rows[3]},
                 product(m, Mat4{rows[4], rows[5], rows[6], rows[7]}));
}

Mat4 rotate(Real degrees, const Vec3& axis) {
  return affine(rotation_about(axis / checked_length(axis, 1), degrees));
}

Mat4 trs_euler(const EulerOrder& order, const Vec3& angles, const Vec3& position, const Vec3& factors) {
  return affine(product(euler_rotation(order, angles), diagonal(factors)), position);
}

Mat4 trs_quaternion(const Vec4& q, const Vec3& position, const Vec3& factors) {
  return affine(product(quaternion_rotation(q), diagonal(factors)), position);
}

std::tuple<Vec3, Vec4, Vec3> decompose(const Mat4& m) {
  require(abs(m[3][3] - 1.0) + length(xyz(m[3])) < 1e-6, 0, "have (0, 0, 0, 1) as its last row");
  const auto [q, factors] = rotation_and_scale(linear_part(m), 0);
  return {translation_part(m), q, factors};
}

Vec4 to_quaternion(const Mat3& m) { return std::get<0>(rotation_and_scale(m, 0)); }

Real within_half_turn(Real degrees) { return degrees - 360.0 * round(degrees * (1.0 / 360)); }

// For turns about axes i, j, i, the quaternion holds half the sum and half the difference of the outer angles
// as the directions of two plane vectors. A quarter turn about j brings the orders i, j, k to the same form.
Vec3 to_euler(const EulerOrder& order, const Mat3& m) {
  const Vec4 q = std::get<0>(rotation_and_scale(m, 1));
  const Mask repeats = dot(order[0], order[2]) > 0.5;
  const Real w = q[3], i = dot(xyz(q), order[0]), j = dot(xyz(q), order[1]);
  const Real k = dot(xyz(q), cross(order[0], order[1]));
  const Vec2 sum = where(repeats, Vec2{w, i}, Vec2{w - j, i + k});
  const Vec2 difference = where(repeats, Vec2{j, k}, Vec2{j + w, k - i});
  const Real middle = 2.0 * angle_of(length(sum), length(difference));
  Real half_sum = angle_of(sum[0], sum[1]), half_difference = angle_of(difference[0], difference[1]);
  // In gimbal lock only one of the two is defined. The first turn then becomes zero.
  half_difference = where(middle < 1e-6, half_sum, half_difference);
  half_sum = where(middle > 180 - 1e-6, half_difference, half_sum);
  const Real last_sign = where(repeats, 1.0, determinant(axes_of(order)));
  const Vec3 turns{within_half_turn(half_sum - half_difference), where(repeats, middle, middle - 90.0),
                   within_half_turn(last_sign * (half_sum + half_difference))};
  return transposed(turns_from_angles(order)) * turns;
}

// `world` holds a world's right, up and forward as rows. They are left-handed when the determinant is
// positive.
Mat4 look_at(const Mat3& world, const Vec3& eye, const Vec3& target, const Vec3& up_hint) {
  require(is_finite(length(eye)), 1, "be finite");
  const Vec3 forward = (target - eye) / checked_length(target - eye, 2, "be finite and differ from eye");
  const Vec3 hint = up_hint / checked_length(up_hint, 3);
  // Looking along `up`, a camera is taken to have pitched there from the world's forward, or from its up if
  // that is what `up` is nearest to.
  const Vec3 level = where(abs(dot(hint, world[2])) > 0.75, world[1], world[2]);
  const Mask along_up = length(cross(forward, hint)) < 1e-9;
  const Vec3 side = cross(forward, where(along_up, -sign(dot(forward, hint)) * level, hint));
  const Vec3 unscaled_up = cross(side, forward);
  const Vec3 up = unscaled_up / length(unscaled_up);
  const Mat3 rotation{determinant(world) * cross(up, forward), up, -forward};
  return without_negative_zeros(affine(rotation, -(rotation * eye)));
}

using Axes = std::tuple<Vec3, Vec3, Vec3, Vec3>;  // position, right, up, forward

Axes axes_along(const Mat3& local, const Mat4& m, int input) {
  Mat3 axes;
  for (int i = 0; i < 3; ++i) {
    const Vec3 axis = linear_part(m) * local[i];
    axes[i] = without_negative_zeros(axis) / checked_length(axis, input, "be finite and not singular");
  }
  return {translation_part(m), axes[0], axes[1], axes[2]};
}

Axes model_axes(const Mat3& world, const Mat4& m) { return axes_along(world, m, 1); }
Axes view_axes(const Mat4& m) { return axes_along(diagonal({1.0, 1.0, -1.0}), inverse(m, 0), 0); }

constexpr std::array kKernels{
    kernel<translate>("translate"),
    kernel<scale>("scale"),
    kernel<rotate>("rotate"),
    kernel<keep<EulerOrder>, from_euler>("from_euler"),
    kernel<from_quaternion>("from_quaternion"),
    kernel<keep<EulerOrder>, trs_euler>("trs_euler"),
    kernel<trs_quaternion>("trs_quaternion"),
    kernel<keep<Mat3>, look_at>("look_at"),
    kernel<compose>("compose"),
    kernel<keep<Mat<8, 4>>, change_basis>("change_basis"),
    kernel<invert>("invert"),
    kernel<decompose>("decompose"),
    kernel<to_quaternion>("to_quaternion"),
    kernel<keep<EulerOrder>, to_euler>("to_euler"),
    kernel<keep<Mat3>, model_axes>("model_axes"),
    kernel<view_axes>("view_axes"),
};

}  // namespace

std::span<const Kernel> list_matrix_kernels() { return kKernels; }

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::space {

HWY_EXPORT(list_matrix_kernels);

std::span<const Kernel> matrix_kernels() { return HWY_DYNAMIC_DISPATCH(list_matrix_kernels)(); }

}  // namespace shadecast::space
#endif
