// A Lookup on duals and on intervals.
#include <algorithm>

#include "base/simd.h"
#include "expr/function.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/interpreter/lookups.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "expr/interpreter/rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {

#include "expr/ops/lookups-inl.h"

void run_lookup_duals(const Lookup& lookup, const DualColumn* in, DualColumn* out, int count) {
  std::array<Column<float>, Lookup::kMost> points, values;
  std::array<Column<float>, size_t{Lookup::kMost} * Lookup::kMost> partials;
  for (int i = 0; i < lookup.inputs; ++i) std::copy_n(in[i].value.begin(), padded(count), points[i].begin());
  lookup.sample(points.data(), values.data(), partials.data(), count);
  Dual inputs[Lookup::kMost] = {};
  Floats row[Lookup::kMost] = {};
  for (int lane = 0; lane < padded(count); lane += kLanes) {
    for (int i = 0; i < lookup.inputs; ++i) inputs[i] = load_register(in[i], lane);
    for (int output = 0; output < lookup.outputs; ++output) {
      for (int i = 0; i < lookup.inputs; ++i) row[i] = load(partials[output * lookup.inputs + i], lane);
      store_register(compute_lookup_dual(load(values[output], lane), row, inputs, lookup.inputs), out[output],
                     lane);
    }
  }
}

void run_lookup_intervals(const Lookup& lookup, const LookupBounds& bounds, const IntervalColumn* in,
                          IntervalColumn* out, int count) {
  std::array<Column<float>, Lookup::kMost> midpoints{}, values;
  for (int i = 0; i < lookup.inputs; ++i) {
    for (int lane = 0; lane < padded(count); lane += kLanes)
      store(compute_midpoint(load_register(in[i], lane)), midpoints[i], lane);
  }
  lookup.sample(midpoints.data(), values.data(), nullptr, count);
  Interval inputs[Lookup::kMost] = {};
  for (int lane = 0; lane < padded(count); lane += kLanes) {
    for (int i = 0; i < lookup.inputs; ++i) inputs[i] = load_register(in[i], lane);
    for (int output = 0; output < lookup.outputs; ++output) {
      store_register(
          compute_lookup_interval(make_record(bounds), load(values[output], lane), inputs, lookup.inputs),
          out[output], lane);
    }
  }
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::expr {

HWY_EXPORT(run_lookup_duals);
HWY_EXPORT(run_lookup_intervals);

void Lookup::run(const DualColumn* in, DualColumn* out, int count) const {
  HWY_DYNAMIC_DISPATCH(run_lookup_duals)(*this, in, out, count);
}

void Lookup::run(const IntervalColumn* in, IntervalColumn* out, int count) const {
  HWY_DYNAMIC_DISPATCH(run_lookup_intervals)(*this, bounds_, in, out, count);
}

}  // namespace shadecast::expr
#endif
