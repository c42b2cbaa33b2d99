// Plain float32 arithmetic.
#include "base/simd.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/interpreter/values.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "expr/interpreter/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {
namespace {

struct Values : ValueRules {
  using Register = Column<float>;

  static constexpr bool specialises(Op op, int) {
    return (op < Op::kSin || op > Op::kLog) && op != Op::kPow && op != Op::kAtan2;
  }
};

}  // namespace

VectorUnit describe_unit() { return {kLanes, HWY_NATIVE_FMA != 0}; }

void run_values(Code code, Column<float>* registers, const Program& program, int count) {
  run<Values>(code, registers, program, count);
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::expr {

HWY_EXPORT(describe_unit);
HWY_EXPORT(run_values);

VectorUnit vector_unit() { return HWY_DYNAMIC_DISPATCH(describe_unit)(); }

void execute(Code code, Column<float>* registers, const Program& program, int count) {
  HWY_DYNAMIC_DISPATCH(run_values)(code, registers, program, count);
}

}  // namespace shadecast::expr
#endif
