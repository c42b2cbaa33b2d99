// Float64 arithmetic.
#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "base/simd.h"
#include "expr/interpreter.h"
#include "expr/precise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/interpreter/doubles.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using vectors::HWY_NAMESPACE::at_least;

using Real = double;
using Floats = vectors::HWY_NAMESPACE::Doubles;
using Mask = hn::Mask<hn::ScalableTag<double>>;
HWY_INLINE Floats all(double value) { return vectors::HWY_NAMESPACE::all_doubles(value); }

// Each of these uses those before it.
// clang-format off
#include "expr/interpreter/special_cases-inl.h"
#include "expr/ops/transcendentals-inl.h"
#include "expr/ops/values-inl.h"
// clang-format on

// A register, or a uniform as one vector that every lane reads.
struct Source {
  const double* data;
  int lane_mask;

  HWY_INLINE Floats at(int lane) const { return hn::Load(kReals, data + (lane & lane_mask)); }
};

template <Op kOp>
void sweep(const std::array<Source, 3>& in, double* out, int lanes) {
  const auto [a, b, c] = in;
  for (int i = 0; i < lanes; i += kRealLanes)
    hn::Store(ValueRules::apply<kOp>(a.at(i), b.at(i), c.at(i)), kReals, out + i);
}

}  // namespace

void run_precisely(const Instruction& instruction, Column<double>* registers, const double* uniforms,
                   int count) {
  static constexpr auto kSweeps = []<int... kOps>(std::integer_sequence<int, kOps...>) {
    return std::array{&sweep<static_cast<Op>(kOps)>...};
  }(std::make_integer_sequence<int, kOperationCount>{});
  HWY_ALIGN double repeated[3][kRealLanes];
  std::array<Source, 3> in{};
  for (int i = 0; i < 3; ++i) {
    const int operand = std::min(i, arity(instruction.op) - 1);
    if (instruction.is_uniform(operand)) {
      hn::Store(all(uniforms[instruction.in[operand]]), kReals, repeated[i]);
      in[i] = {repeated[i], 0};
    } else {
      in[i] = {registers[instruction.in[operand]].data(), -1};
    }
  }
  double* const out = registers[instruction.out].data();
  const int lanes = padded(count);
  if (instruction.op != Op::kCopy || !instruction.finished) {
    kSweeps[static_cast<int>(instruction.op)](in, out, lanes);
    in[0] = {out, -1};
  }
  if (!instruction.finished) return;
  const OutputModifier modifier{all(uniforms[instruction.finish]), all(uniforms[instruction.finish + 1]),
                                AbsoluteFlag(instruction.absolute)};
  const Source unfinished = in[0];
  for (int i = 0; i < lanes; i += kRealLanes)
    hn::Store(ValueRules::modify_output(unfinished.at(i), modifier), kReals, out + i);
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::expr {

HWY_EXPORT(run_precisely);

namespace {

void call_in_double(const Function& function, const Column<double>* in, Column<double>* out, int count) {
  if (const auto* precise = dynamic_cast<const PreciseFunction*>(&function))
    return precise->run(in, out, count);
  std::vector<Column<float>> narrow(function.inputs + function.outputs);
  for (int i = 0; i < function.inputs; ++i) std::copy_n(in[i].begin(), padded(count), narrow[i].begin());
  function.run(narrow.data(), &narrow[function.inputs], count);
  for (int i = 0; i < function.outputs; ++i) {
    std::copy_n(narrow[function.inputs + i].begin(), padded(count), out[i].begin());
  }
}

}  // namespace

void execute(Code code, Column<double>* registers, const Program& program, int count) {
  for (const Instruction& each : code) {
    if (is_basic(each.op)) {
      HWY_DYNAMIC_DISPATCH(run_precisely)(each, registers, program.precise_uniforms.data(), count);
    } else {
      call_in_double(*program.tape->functions[each.in[1]], registers + each.in[0], registers + each.out,
                     count);
    }
  }
}

}  // namespace shadecast::expr
#endif
