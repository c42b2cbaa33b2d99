// The loop that runs an instruction on values, duals or intervals.
// Highway includes this once for each target.
#if defined(SHADECAST_EXPR_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_EXPR_KERNELS_INL_H
#undef SHADECAST_EXPR_KERNELS_INL_H
#else
#define SHADECAST_EXPR_KERNELS_INL_H
#endif

#include <bit>
#include <type_traits>
#include <utility>

#include "expr/function.h"
#include "expr/interpreter.h"
#include "expr/interpreter/rules-inl.h"
#include "expr/prune.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {

// A register, or a uniform that is broadcast once before the loop.
template <class Arithmetic>
struct Operand {
  HWY_INLINE Operand(uint32_t slot, bool is_uniform, const Arithmetic::Register* registers,
                     const float* uniforms)
      : uniform(is_uniform),
        column(&registers[is_uniform ? 0 : slot]),
        value(all(is_uniform ? uniforms[slot] : 0)) {}

  HWY_INLINE auto at(ptrdiff_t lane) const {
    return uniform ? Arithmetic::make_constant(value) : load_register(*column, lane);
  }

  bool uniform;
  const Arithmetic::Register* column;
  Floats value;
};

// An Arithmetic has a Register type, and the rules for its kind of value.
// With kVariant below 0, one kernel serves every kind of operand and finish: smaller, and nearly as fast
// where the operation itself is long.
template <class Arithmetic, Op kOp, int kVariant>
void kernel(const Instruction& instruction, typename Arithmetic::Register* registers, const float* uniforms,
            int count) {
  const int uniform_mask = kVariant < 0 ? instruction.uniform_mask : kVariant / 2;
  const bool finished = kVariant < 0 ? instruction.finished : kVariant % 2 == 1;
  const Operand<Arithmetic> a(instruction.in[0], (uniform_mask & 1) != 0, registers, uniforms),
      b(instruction.in[1], (uniform_mask & 2) != 0, registers, uniforms),
      c(instruction.in[2], (uniform_mask & 4) != 0, registers, uniforms);
  const float* terms = finished ? &uniforms[instruction.finish] : nullptr;
  const OutputModifier modifier{all(finished ? terms[0] : 0), all(finished ? terms[1] : 0),
                                AbsoluteFlag(instruction.absolute)};
  auto& out = registers[instruction.out];
  constexpr int kGroup = kVariant < 0 ? kLanes : std::min(kWidestVector, 2 * kLanes);
  const ptrdiff_t lanes = padded(count);
  ptrdiff_t first = 0;
  do {
    for (ptrdiff_t i = 0; i < kGroup; i += kLanes) {
      const auto at = [&](const Operand<Arithmetic>& operand, int axis) HWY_ATTR {
        const auto value = operand.at(first + i);
        if constexpr (kOp != Op::kLength3 || kVariant / 2 != kAboutPoint) return value;
        return Arithmetic::template apply<Op::kAdd>(load_register(registers[axis], first + i), value, value);
      };
      const auto result = Arithmetic::template apply<kOp>(at(a, 0), at(b, 1), at(c, 2));
      store_register(finished ? Arithmetic::modify_output(result, modifier) : result, out, first + i);
    }
    first += kGroup;
  } while (first < lanes);
}

// Kernels are numbered 16 * operation + 2 * uniform mask + finished.
template <class Arithmetic, int kNumber>
constexpr auto kernel_numbered() {
  constexpr auto kOp = static_cast<Op>(kNumber / 16);
  constexpr int kVariant = kNumber % 16;
  if constexpr (kOp == Op::kLength3 && kVariant / 2 == kAboutPoint) return &kernel<Arithmetic, kOp, kVariant>;
  // Otherwise the variant with only uniform operands is never used, except by a copy.
  constexpr bool kUsed = kVariant / 2 < (1 << arity(kOp)) - (kOp == Op::kCopy ? 0 : 1);
  return &kernel < Arithmetic, kOp,
         Arithmetic::specialises(kOp, kUsed ? kVariant / 2 : 0) ? (kUsed ? kVariant : 0) : -1 > ;
}

template <class Arithmetic>
HWY_INLINE void run(Code code, typename Arithmetic::Register* registers, const Program& program, int count) {
  static constexpr auto kKernels = []<int... kNumbers>(std::integer_sequence<int, kNumbers...>) {
    return std::array{kernel_numbered<Arithmetic, kNumbers>()...};
  }(std::make_integer_sequence<int, 16 * kOperationCount>{});
  const float* uniforms = program.uniforms.data();
  for (const Instruction& each : code) {
    if (HWY_LIKELY(is_basic(each.op))) {
      kKernels[16 * static_cast<int>(each.op) + 2 * each.uniform_mask + each.finished](each, registers,
                                                                                       uniforms, count);
    } else if (each.op == Op::kConstant) {
      const auto value = std::bit_cast<float>(each.in[0]);
      kKernels[2]({Op::kCopy, 1, false, false, each.out, {}, 0}, registers, &value, count);
    } else {
      program.tape->functions[each.in[1]]->run(registers + each.in[0], registers + each.out, count);
    }
  }
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
