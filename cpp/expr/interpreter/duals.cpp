// Forward-mode differentiation: every value carries its gradient.
#include "base/simd.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/interpreter/duals.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "expr/interpreter/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {
namespace {

struct Duals : DualRules {
  using Register = DualColumn;

  static constexpr bool specialises(Op op, int uniform_mask) {
    return uniform_mask == 0 && (op == Op::kCopy || op >= Op::kLength3);
  }
};

}  // namespace

void run_duals(Code code, DualColumn* registers, const Program& program, int count) {
  run<Duals>(code, registers, program, count);
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::expr {

HWY_EXPORT(run_duals);

void execute(Code code, DualColumn* registers, const Program& program, int count) {
  HWY_DYNAMIC_DISPATCH(run_duals)(code, registers, program, count);
}

}  // namespace shadecast::expr
#endif
