// The rules of expr/ops on Highway's float vectors. Highway includes this once for each target.
#if defined(SHADECAST_EXPR_RULES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_EXPR_RULES_INL_H
#undef SHADECAST_EXPR_RULES_INL_H
#else
#define SHADECAST_EXPR_RULES_INL_H
#endif

#include <bit>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "base/vectors-inl.h"
#include "expr/op.h"
#include "expr/registers.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;
using vectors::HWY_NAMESPACE::Vec3;

using Real = float;
using Gradient = Vec3<Floats>;

// Each of these uses those before it.
// clang-format off
#include "expr/interpreter/special_cases-inl.h"
#include "expr/ops/operands-inl.h"
#include "expr/ops/transcendentals-inl.h"
#include "expr/ops/values-inl.h"
#include "expr/ops/derivatives-inl.h"
#include "expr/ops/duals-inl.h"
#include "expr/ops/intervals-inl.h"
// clang-format on

HWY_INLINE Floats load_register(const Column<float>& column, ptrdiff_t lane) { return load(column, lane); }
HWY_INLINE Dual load_register(const DualColumn& column, ptrdiff_t lane) {
  return {load(column.value, lane), load3(column.slope.data(), lane)};
}
HWY_INLINE Interval load_register(const IntervalColumn& column, ptrdiff_t lane) {
  return {load(column.low, lane), load(column.high, lane), load(column.undefined, lane)};
}

HWY_INLINE void store_register(Floats value, Column<float>& column, ptrdiff_t lane) {
  store(value, column, lane);
}
HWY_INLINE void store_register(const Dual& dual, DualColumn& column, ptrdiff_t lane) {
  store(dual.value, column.value, lane);
  store3(dual.gradient, column.slope.data(), lane);
}
HWY_INLINE void store_register(const Interval& interval, IntervalColumn& column, ptrdiff_t lane) {
  store(interval.low, column.low, lane);
  store(interval.high, column.high, lane);
  store(interval.undefined, column.undefined, lane);
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
