// Building expressions with ordinary notation, folding constants and identities on the way.
#pragma once

#include <hwy/base.h>

#include "expr/graph.h"

namespace shadecast::expr {

// Every rewrite keeps the float result, except that a product with the constant 0 is 0 even for NaN and
// infinity, and that the sign of a zero may change. Unused operands are ignored.
Expr make(Op op, const Expr& a, const Expr& b, const Expr& c);
inline Expr make(Op op, const Expr& a, const Expr& b) { return make(op, a, b, b); }
inline Expr make(Op op, const Expr& a) { return make(op, a, a, a); }

inline Expr operator-(const Expr& a) { return make(Op::kNeg, a); }
inline Expr operator+(const Expr& a, const Expr& b) { return make(Op::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return make(Op::kSub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return make(Op::kMul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return make(Op::kDiv, a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return make(Op::kLess, a, b); }
inline Expr operator<=(const Expr& a, const Expr& b) { return make(Op::kLessEqual, a, b); }

inline Expr abs(const Expr& a) { return make(Op::kAbs, a); }
inline Expr square(const Expr& a) { return make(Op::kSquare, a); }
inline Expr sqrt(const Expr& a) { return make(Op::kSqrt, a); }
inline Expr floor(const Expr& a) { return make(Op::kFloor, a); }
inline Expr sin(const Expr& a) { return make(Op::kSin, a); }
inline Expr cos(const Expr& a) { return make(Op::kCos, a); }
inline Expr min(const Expr& a, const Expr& b) { return make(Op::kMin, a, b); }
inline Expr max(const Expr& a, const Expr& b) { return make(Op::kMax, a, b); }
inline Expr clamp(const Expr& a, const Expr& low, const Expr& high) { return min(max(a, low), high); }
inline Expr length(const Expr& a, const Expr& b) { return make(Op::kLength2, a, b); }
inline Expr select(const Expr& test, const Expr& a, const Expr& b) { return make(Op::kSelect, test, a, b); }

// Smaller than any length that matters, yet safe to divide by in float.
inline constexpr double kTiny = 1e-30;

namespace vector_algebra {

// NOLINTBEGIN(readability-identifier-naming): these are Highway's names
namespace hn {
inline Expr Abs(const Expr& a) { return abs(a); }
inline Expr Max(const Expr& a, const Expr& b) { return max(a, b); }
}  // namespace hn
// NOLINTEND(readability-identifier-naming)

#include "base/vec3-inl.h"

}  // namespace vector_algebra

using Vec3 = vector_algebra::Vec3<Expr>;

inline Vec3 make_input_point() { return {Expr::input(0), Expr::input(1), Expr::input(2)}; }
inline Vec3 abs(const Vec3& a) { return {abs(a.x), abs(a.y), abs(a.z)}; }
inline Vec3 max(const Vec3& a, const Expr& b) { return {max(a.x, b), max(a.y, b), max(a.z, b)}; }
inline Expr dot(const Vec3& a, const Vec3& b) { return a.dot(b); }
inline Expr length(const Vec3& a) { return make(Op::kLength3, a.x, a.y, a.z); }
inline Expr smallest(const Vec3& a) { return min(min(a.x, a.y), a.z); }
inline Expr largest(const Vec3& a) { return max(max(a.x, a.y), a.z); }

}  // namespace shadecast::expr
