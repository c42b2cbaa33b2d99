// The names of base/vectors-inl.h and of Highway, for values that emit IR. A file of per-ray formulas is
// included once in a namespace that uses those, and once in a namespace that uses these.
#pragma once

#include <hwy/base.h>

#include <limits>

#include "expr/codegen/ir_control_flow.h"
#include "expr/codegen/ir_memory.h"

// Writing text is cheap beside compiling it, so formulas are not inlined into the code that emits them.
#undef HWY_INLINE
#define HWY_INLINE inline
#undef HWY_ATTR
#define HWY_ATTR

namespace shadecast::expr::codegen {

enum class RealFunction : uint8_t { kNeg, kAbs, kFloor, kCeil, kRound, kSqrt };
Handle emit_real_function(RealFunction function, Handle a);
Handle emit_copy_sign(Handle magnitude, Handle sign);
Handle emit_multiply_add(Handle a, Handle b, Handle c);
Handle emit_is_nan(Handle a, Handle b);  // either of them

// kSimd follows x86, where a NaN in either operand gives `b`. The scalar targets give NaN if
// `propagates_nan`, and otherwise the operand that is a number.
Handle emit_extremum(bool maximum, bool propagates_nan, Handle a, Handle b);

// NOLINTBEGIN(readability-identifier-naming): these are Highway's names
namespace hn {

template <class T>
struct ScalableTag {};
template <class V>
using TFromV = V::Scalar;
template <class V>
using DFromV = ScalableTag<TFromV<V>>;

template <class T>
Value<T> Set(ScalableTag<T>, std::type_identity_t<T> value) {
  return value;
}
template <class T>
Value<T> Zero(ScalableTag<T>) {
  return T{0};
}
template <class T, class From>
Value<T> ConvertTo(ScalableTag<T>, Value<From> value) {
  return convert<T>(value);
}
template <class T, class From>
Value<T> BitCast(ScalableTag<T>, Value<From> value) {
  return Value<T>(emit_bit_cast(kTypeOf<T>, value.handle));
}
template <class T>
Mask RebindMask(ScalableTag<T>, Mask mask) {
  return mask;
}
template <class T, class Index>
Value<T> GatherIndex(ScalableTag<T>, const Table<T>& table, Value<Index> index) {
  return table[index];
}

#define SHADECAST_REAL_FUNCTION(Name)                                     \
  template <class T>                                                      \
  Value<T> Name(Value<T> a) {                                             \
    return Value<T>(emit_real_function(RealFunction::k##Name, a.handle)); \
  }
SHADECAST_REAL_FUNCTION(Neg)
SHADECAST_REAL_FUNCTION(Abs)
SHADECAST_REAL_FUNCTION(Floor)
SHADECAST_REAL_FUNCTION(Ceil)
SHADECAST_REAL_FUNCTION(Round)
SHADECAST_REAL_FUNCTION(Sqrt)
#undef SHADECAST_REAL_FUNCTION

#define SHADECAST_BINARY_FUNCTION(Name, result) \
  template <class T>                            \
  Value<T> Name(Value<T> a, Value<T> b) {       \
    return Value<T>(result);                    \
  }
SHADECAST_BINARY_FUNCTION(Min, emit_extremum(false, true, a.handle, b.handle))
SHADECAST_BINARY_FUNCTION(Max, emit_extremum(true, true, a.handle, b.handle))
SHADECAST_BINARY_FUNCTION(CopySign, emit_copy_sign(a.handle, b.handle))
SHADECAST_BINARY_FUNCTION(And, (a & b).handle)
SHADECAST_BINARY_FUNCTION(Or, (a | b).handle)
SHADECAST_BINARY_FUNCTION(Xor, (a ^ b).handle)
#undef SHADECAST_BINARY_FUNCTION

inline Mask Not(Mask a) { return !a; }
inline Mask AndNot(Mask cleared, Mask a) { return a & !cleared; }

template <class T>
Value<T> MulAdd(Value<T> a, Value<T> b, Value<T> c) {
  return Value<T>(emit_multiply_add(a.handle, b.handle, c.handle));
}
template <class T>
Value<T> NegMulAdd(Value<T> a, Value<T> b, Value<T> c) {
  return MulAdd(Neg(a), b, c);
}
template <class T>
Value<T> MulSub(Value<T> a, Value<T> b, Value<T> c) {
  return MulAdd(a, b, Neg(c));
}
template <class T>
Value<T> IfThenElse(Mask mask, Value<T> a, Value<T> b) {
  return choose(mask, a, b);
}
template <class T>
Value<T> IfThenElseZero(Mask mask, Value<T> a) {
  return choose(mask, a, Value<T>(T{0}));
}
template <class T>
Value<T> IfThenZeroElse(Mask mask, Value<T> b) {
  return choose(mask, Value<T>(T{0}), b);
}
template <class T>
Mask IsNaN(Value<T> a) {
  return Mask(emit_is_nan(a.handle, a.handle));
}
template <class T>
Mask IsFinite(Value<T> a) {
  return Abs(a) <= std::numeric_limits<T>::max();
}
template <int kBits, class T>
Value<T> ShiftLeft(Value<T> a) {
  return a << T{kBits};
}
template <int kBits, class T>
Value<T> ShiftRight(Value<T> a) {
  return a >> T{kBits};
}

}  // namespace hn
// NOLINTEND(readability-identifier-naming)

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<int32_t> kInts;
inline constexpr hn::ScalableTag<double> kDoubles;

inline Floats all(float value) { return value; }
inline Doubles all_doubles(double value) { return value; }

// These ignore a NaN in `candidate`.
template <class T>
Value<T> at_least(Value<T> value, Value<T> candidate) {
  return Value<T>(emit_extremum(true, false, candidate.handle, value.handle));
}
template <class T>
Value<T> at_most(Value<T> value, Value<T> candidate) {
  return Value<T>(emit_extremum(false, false, candidate.handle, value.handle));
}

#include "base/vec3-inl.h"

template <class T>
Vec3<Value<T>> broadcast3(T x, T y, T z) {
  return {x, y, z};
}

template <class To, class From>
Vec3<Value<To>> convert(const Vec3<Value<From>>& v) {
  return {convert<To>(v.x), convert<To>(v.y), convert<To>(v.z)};
}

#include "base/record-inl.h"

}  // namespace shadecast::expr::codegen
