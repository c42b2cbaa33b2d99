// The interpreter on intervals.
#include "base/simd.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/interpreter/intervals.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "expr/interpreter/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {
namespace {

struct Intervals : IntervalRules {
  using Register = IntervalColumn;

  static constexpr bool specialises(Op, int) { return false; }
};

}  // namespace

void run_intervals(Code code, IntervalColumn* registers, const Program& program, int count) {
  run<Intervals>(code, registers, program, count);
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::expr {

HWY_EXPORT(run_intervals);

void execute(Code code, IntervalColumn* registers, const Program& program, int count) {
  HWY_DYNAMIC_DISPATCH(run_intervals)(code, registers, program, count);
}

}  // namespace shadecast::expr
#endif
