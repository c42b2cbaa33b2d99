// The names of base/vectors-inl.h and of Highway, for one lane of plain numbers. Formulas that mix float and
// double are included here, and the compiler vectorises the loops that call them.
#pragma once

#include <hwy/base.h>

#include <cmath>
#include <cstdint>

namespace shadecast::scalar {

using Floats = float;
using Doubles = double;
using Ints = int32_t;
using Mask = bool;

// NOLINTBEGIN(readability-identifier-naming): these are Highway's names
namespace hn {

template <class T>
HWY_INLINE T IfThenElse(bool mask, T a, T b) {
  return mask ? a : b;
}
template <class T>
HWY_INLINE T Min(T a, T b) {
  return a < b ? a : b;
}
template <class T>
HWY_INLINE T Max(T a, T b) {
  return b < a ? a : b;
}
template <class T>
HWY_INLINE T Abs(T a) {
  return std::abs(a);
}
template <class T>
HWY_INLINE T Sqrt(T a) {
  return std::sqrt(a);
}
HWY_INLINE bool And(bool a, bool b) { return (static_cast<int>(a) & static_cast<int>(b)) != 0; }
HWY_INLINE bool Or(bool a, bool b) { return (static_cast<int>(a) | static_cast<int>(b)) != 0; }

}  // namespace hn
// NOLINTEND(readability-identifier-naming)

#include "base/vec3-inl.h"

template <class To, class From>
HWY_INLINE To convert(From value) {
  return static_cast<To>(value);
}

template <class To, class From>
HWY_INLINE Vec3<To> convert(const Vec3<From>& v) {
  return {convert<To>(v.x), convert<To>(v.y), convert<To>(v.z)};
}

// Calls body(lane) in a loop whose iterations are independent.
template <class Body>
[[gnu::flatten]] HWY_INLINE void for_each_lane(int count, const Body& body) {
#pragma omp simd
  for (int lane = 0; lane < count; ++lane) body(lane);
}

// One lane of three columns.
template <class Columns>
HWY_INLINE auto get_lane(const Columns& columns, int lane) {
  return Vec3<std::remove_cvref_t<decltype(columns[0][lane])>>{columns[0][lane], columns[1][lane],
                                                               columns[2][lane]};
}

template <class T, class Column>
HWY_INLINE void set_lane(const Vec3<T>& value, Column* columns, int lane) {
  columns[0][lane] = value.x;
  columns[1][lane] = value.y;
  columns[2][lane] = value.z;
}

}  // namespace shadecast::scalar
