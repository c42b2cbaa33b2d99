// Numbers, vectors and matrices with one value per SIMD lane, so that a formula reads like scalar code.
// Included once per SIMD target, after <hwy/highway.h>.
#if defined(SHADECAST_SPACE_ALGEBRA_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SPACE_ALGEBRA_INL_H
#undef SHADECAST_SPACE_ALGEBRA_INL_H
#else
#define SHADECAST_SPACE_ALGEBRA_INL_H
#endif

#include <limits>

#include "space/kernel.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Mask = hn::Mask<Doubles>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct Real {
  Real() = default;
  HWY_INLINE Real(hn::Vec<Doubles> vector) : lanes(vector) {}
  HWY_INLINE Real(double constant) : lanes(hn::Set(Doubles(), constant)) {}

  hn::Vec<Doubles> lanes;
};

HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a) { return 0.0 - a; }  // never makes a negative zero
HWY_INLINE Mask operator<(Real a, Real b) { return hn::Lt(a.lanes, b.lanes); }
HWY_INLINE Mask operator>(Real a, Real b) { return hn::Gt(a.lanes, b.lanes); }
HWY_INLINE Mask operator>=(Real a, Real b) { return hn::Ge(a.lanes, b.lanes); }
HWY_INLINE Mask equal(Real a, Real b) { return hn::Eq(a.lanes, b.lanes); }
HWY_INLINE Real multiply_add(Real a, Real b, Real c) { return hn::MulAdd(a.lanes, b.lanes, c.lanes); }
HWY_INLINE Real abs(Real a) { return hn::Abs(a.lanes); }
HWY_INLINE Real sqrt(Real a) { return hn::Sqrt(a.lanes); }
HWY_INLINE Real min(Real a, Real b) { return hn::Min(a.lanes, b.lanes); }
HWY_INLINE Real max(Real a, Real b) { return hn::Max(a.lanes, b.lanes); }
HWY_INLINE Real where(Mask mask, Real yes, Real no) { return hn::IfThenElse(mask, yes.lanes, no.lanes); }
HWY_INLINE Real sign(Real a) { return where(a < 0.0, -1.0, 1.0); }
HWY_INLINE Mask is_finite(Real a) { return abs(a) < kInfinity; }

// Throws unless `holds` is true in every lane. `input` counts the kernel's inputs from 0.
HWY_INLINE void require(Mask holds, int input, const char* must) {
  if (HWY_UNLIKELY(!hn::AllTrue(Doubles(), holds))) {
    throw BadRow(input, must, hn::FindFirstTrue(Doubles(), hn::Not(holds)));
  }
}

template <class T, int kSize>
struct Array {
  HWY_INLINE T& operator[](int i) { return items[i]; }
  HWY_INLINE const T& operator[](int i) const { return items[i]; }

  T items[kSize];
};

template <int kSize>
using Vec = Array<Real, kSize>;
using Vec2 = Vec<2>;
using Vec3 = Vec<3>;
using Vec4 = Vec<4>;

template <int kRows, int kColumns = kRows>
using Mat = Array<Vec<kColumns>, kRows>;  // indexed [row][column]
using Mat3 = Mat<3>;
using Mat4 = Mat<4>;

template <class T, int kSize>
HWY_INLINE Array<T, kSize> operator+(Array<T, kSize> a, const Array<T, kSize>& b) {
  for (int i = 0; i < kSize; ++i) a[i] = a[i] + b[i];
  return a;
}

template <class T, int kSize>
HWY_INLINE Array<T, kSize> operator-(Array<T, kSize> a, const Array<T, kSize>& b) {
  for (int i = 0; i < kSize; ++i) a[i] = a[i] - b[i];
  return a;
}

template <class T, int kSize>
HWY_INLINE Array<T, kSize> operator-(Array<T, kSize> a) {
  for (int i = 0; i < kSize; ++i) a[i] = -a[i];
  return a;
}

template <class T, int kSize>
HWY_INLINE Array<T, kSize> operator*(Real factor, Array<T, kSize> a) {
  for (int i = 0; i < kSize; ++i) a[i] = factor * a[i];
  return a;
}

// They are harmless, but make a printed matrix hard to read.
template <class T>
HWY_INLINE T without_negative_zeros(const T& a) {
  return -(-a);
}

// Rounds correctly, where multiplying by the reciprocal is faster.
template <class T, int kSize>
HWY_INLINE Array<T, kSize> operator/(Array<T, kSize> a, Real divisor) {
  for (int i = 0; i < kSize; ++i) a[i] = a[i] / divisor;
  return a;
}

template <class T, int kSize>
HWY_INLINE Array<T, kSize> abs(Array<T, kSize> a) {
  for (int i = 0; i < kSize; ++i) a[i] = abs(a[i]);
  return a;
}

template <class T, int kSize>
HWY_INLINE Array<T, kSize> where(Mask mask, Array<T, kSize> yes, const Array<T, kSize>& no) {
  for (int i = 0; i < kSize; ++i) yes[i] = where(mask, yes[i], no[i]);
  return yes;
}

template <int kSize>
HWY_INLINE Real dot(const Vec<kSize>& a, const Vec<kSize>& b) {
  Real sum = a[kSize - 1] * b[kSize - 1];
  for (int i = kSize - 2; i >= 0; --i) sum = multiply_add(a[i], b[i], sum);
  return sum;
}

HWY_INLINE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <int kSize>
HWY_INLINE Real length(const Vec<kSize>& a) {
  return sqrt(dot(a, a));
}

// Zero stays zero.
template <int kSize>
HWY_INLINE Vec<kSize> normalized(const Vec<kSize>& a) {
  return (1.0 / sqrt(max(dot(a, a), std::numeric_limits<double>::min()))) * a;
}

HWY_INLINE Vec3 xyz(const Vec4& a) { return {a[0], a[1], a[2]}; }
HWY_INLINE Vec4 with_w(const Vec3& a, Real w) { return {a[0], a[1], a[2], w}; }

template <int kRows, int kColumns>
HWY_INLINE Mat<kColumns, kRows> transposed(const Mat<kRows, kColumns>& m) {
  Mat<kColumns, kRows> result;
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) result[column][row] = m[row][column];
  }
  return result;
}

template <int kRows, int kColumns>
HWY_INLINE Vec<kRows> operator*(const Mat<kRows, kColumns>& m, const Vec<kColumns>& v) {
  Vec<kRows> result;
  for (int row = 0; row < kRows; ++row) result[row] = dot(m[row], v);
  return result;
}

template <int kSize>
HWY_INLINE Mat<kSize> product(Mat<kSize> a, const Mat<kSize>& b) {
  const Mat<kSize> columns = transposed(b);
  for (int row = 0; row < kSize; ++row) a[row] = columns * a[row];
  return a;
}

HWY_INLINE Mat3 linear_part(const Mat4& m) { return {xyz(m[0]), xyz(m[1]), xyz(m[2])}; }
HWY_INLINE Vec3 translation_part(const Mat4& m) { return {m[0][3], m[1][3], m[2][3]}; }

HWY_INLINE Mat4 affine(const Mat3& linear, const Vec3& offset = {0.0, 0.0, 0.0}) {
  return {with_w(linear[0], offset[0]), with_w(linear[1], offset[1]), with_w(linear[2], offset[2]),
          Vec4{0.0, 0.0, 0.0, 1.0}};
}

HWY_INLINE Mask is_affine(const Mat4& m) {
  return equal(abs(m[3][0]) + abs(m[3][1]) + abs(m[3][2]) + abs(m[3][3] - 1.0), 0.0);
}

HWY_INLINE Real determinant(const Mat3& m) { return dot(m[0], cross(m[1], m[2])); }

// The determinant with every term added. Of abs(m), it bounds the rounding error of m's determinant, and the
// ratio of the two does not change when a row or a column is scaled.
HWY_INLINE Real permanent(const Mat3& m) {
  const Vec3 &a = m[1], &b = m[2];
  return dot(m[0], Vec3{a[1] * b[2] + a[2] * b[1], a[2] * b[0] + a[0] * b[2], a[0] * b[1] + a[1] * b[0]});
}

HWY_INLINE void require_invertible(Real determinant, Real bound, int input) {
  require(abs(determinant) > 4e-15 * bound, input, "be finite and not singular");
}

HWY_INLINE Real invertible_determinant(const Mat3& m, int input) {
  const Real volume = determinant(m);
  require_invertible(volume, permanent(abs(m)), input);
  return volume;
}

HWY_INLINE Mat3 inverse_transpose(const Mat3& m, int input) {
  const Real volume = invertible_determinant(m, input);
  return (1.0 / volume) * Mat3{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
}

// By cofactors, with the rows split into xyz and w so that the 2 x 2 minors are cross products.
HWY_INLINE Mat4 inverse(const Mat4& m, int input) {
  const Vec3 a = xyz(m[0]), b = xyz(m[1]), c = xyz(m[2]), d = xyz(m[3]);
  const Vec3 ab = cross(a, b), cd = cross(c, d);
  const Vec3 ab_w = m[1][3] * a - m[0][3] * b, cd_w = m[3][3] * c - m[2][3] * d;
  const Mat4 cofactors{
      with_w(cross(b, cd_w) + m[1][3] * cd, -dot(b, cd)), with_w(cross(cd_w, a) - m[0][3] * cd, dot(a, cd)),
      with_w(cross(d, ab_w) + m[3][3] * ab, -dot(d, ab)), with_w(cross(ab_w, c) - m[2][3] * ab, dot(c, ab))};
  const Real volume = dot(m[3], cofactors[3]);
  const Mat<4, 3> sizes = abs(Mat<4, 3>{a, b, c, d});
  Real bound = 0.0;
  for (int row = 0; row < 4; ++row) {
    const Mat3 others{sizes[(row + 1) % 4], sizes[(row + 2) % 4], sizes[(row + 3) % 4]};
    bound = multiply_add(abs(m[row][3]), permanent(others), bound);
  }
  require_invertible(volume, bound, input);
  Mat4 result = (1.0 / volume) * transposed(cofactors);
  result[3] = where(is_affine(m), m[3], result[3]);  // an affine matrix stays exactly affine
  return without_negative_zeros(result);
}

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
