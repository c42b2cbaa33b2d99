// The rules of expr/ops on values that emit IR.
#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

#include "expr/codegen/tape_emitter.h"
#include "expr/registers.h"

namespace shadecast::expr::codegen {
namespace {

bool is_scalar_target() { return get_builder().target != Target::kSimd; }

void assume_numbers(const IrBuilder::Handles& operands) {
  IrBuilder::Handles unchecked;
  for (const Handle each : operands) {
    if (each.trait < Trait::kNumber && get_builder().assumed_numbers.insert(each.id).second)
      unchecked.push_back(each);
  }
  for (size_t i = 0; i < unchecked.size(); i += 2)  // one comparison checks two
    assume(!Mask(emit_is_nan(unchecked[i], unchecked[std::min(i + 1, unchecked.size() - 1)])));
}

// Sin, Cos or Mod of operands that are out of the range of its formula.
Floats emit_slow_path(Op op, Floats a, Floats b);

// On the scalar targets, a component that is the constant 0 costs no instruction.
struct Gradient : Vec3<Floats> {
  static bool is_zero(Floats value) {
    return is_scalar_target() && get_builder().get_text(value.handle) == "0x0000000000000000";
  }

  friend Gradient operator+(Gradient sum, const Gradient& other) {
    for (int i = 0; i < 3; ++i) {
      if (!is_zero(other[i])) sum[i] = is_zero(sum[i]) ? other[i] : sum[i] + other[i];
    }
    return sum;
  }

  friend Gradient operator*(Gradient product, const Floats& factor) {
    for (int i = 0; i < 3; ++i) {
      if (!is_zero(product[i])) product[i] = product[i] * factor;
    }
    return product;
  }
};

namespace float_rules {

using Real = float;

// Each of these uses those before it.
// clang-format off
#include "expr/codegen/special_cases-inl.h"
#include "expr/ops/transcendentals-inl.h"
#include "expr/ops/values-inl.h"
#include "expr/ops/derivatives-inl.h"
#include "expr/ops/duals-inl.h"
#include "expr/ops/intervals-inl.h"
// clang-format on

}  // namespace float_rules

namespace double_rules {

using Real = double;
using Floats = Doubles;
Floats all(double value) { return value; }

// NOLINTBEGIN(readability-duplicate-include): once for each precision
// clang-format off
#include "expr/codegen/special_cases-inl.h"
#include "expr/ops/transcendentals-inl.h"
#include "expr/ops/values-inl.h"
// clang-format on
// NOLINTEND(readability-duplicate-include)

}  // namespace double_rules

// Payne and Hanek's reduction: a float times 28 bits of 1 / (2 pi) is exact in double, and so is its
// fraction.
Floats emit_large_sinusoid(Floats angle, double phase_in_turns) {
  constexpr std::array kInverseTwoPiTerms{0x1.45f306cp-3,  0x1.c9c882ap-31,  0x1.4fe13aap-61,
                                          0x1.e8fa9a6p-89, 0x1.dc0db62p-118, 0x1.2b32788p-147,
                                          0x1.c820ff2p-177};
  const auto get_fraction = [](Doubles value) { return value - hn::Round(value); };
  Doubles turns = phase_in_turns;
  for (const double term : kInverseTwoPiTerms)
    turns = get_fraction(turns + get_fraction(convert<double>(angle) * term));
  turns = choose(hn::Abs(turns) > 0.25, hn::CopySign(Doubles(0.5), turns) - turns, turns);
  return float_rules::compute_sinusoid<Op::kSin>(convert<float>(turns * (2 * std::numbers::pi)));
}

// Long division in base 2^24, each step of which is exact in double.
Floats emit_exact_remainder(Floats a, Floats b) {
  const Variable<Doubles> remainder(convert<double>(hn::Abs(a))),
      divisor(convert<double>(hn::Abs(b)) * 0x1p264);
  emit_for(0, 12, [&](Ints) {
    remainder.set(hn::NegMulAdd(hn::Floor(remainder.get() / divisor.get()), divisor.get(), remainder.get()));
    divisor.set(divisor.get() * 0x1p-24);
  });
  const Floats truncated =
      choose(hn::Abs(a) < hn::Abs(b), a, hn::CopySign(convert<float>(remainder.get()), a));
  return choose((truncated != 0.0F) & ((truncated < 0.0F) ^ (b < 0.0F)), truncated + b, truncated);
}

Floats emit_slow_path(Op op, Floats a, Floats b) {
  using Operands = std::array<Floats, 2>;
  return call_function("slow_" + std::string(name(op)), false, Operands{a, b}, [&](const Operands& in) {
    return op == Op::kMod ? emit_exact_remainder(in[0], in[1])
                          : emit_large_sinusoid(in[0], op == Op::kCos ? 0.25 : 0);
  });
}

template <class V>
using RulesOf = std::conditional_t<
    std::is_same_v<V, Dual>, float_rules::DualRules,
    std::conditional_t<
        std::is_same_v<V, Interval>, float_rules::IntervalRules,
        std::conditional_t<std::is_same_v<V, Floats>, float_rules::ValueRules, double_rules::ValueRules>>>;

}  // namespace

void assume(Mask condition) {
  IrBuilder& builder = get_builder();
  builder.fast_path_mask = (Mask(builder.fast_path_mask) & condition).handle;
}

Mask collect_assumptions(const Body& body) {
  IrBuilder& builder = get_builder();
  const Handle outer_mask = std::exchange(builder.fast_path_mask, Mask(true).handle);
  std::set<uint32_t> outer_numbers = builder.assumed_numbers;
  body();
  builder.assumed_numbers = std::move(outer_numbers);
  return Mask(std::exchange(builder.fast_path_mask, outer_mask));
}

template <class V>
V emit_constant(RealOf<V> value) {
  return RulesOf<V>::make_constant(value);
}

template <class V>
V emit_operation(Op op, const V& a, const V& b, const V& c) {
  static constexpr auto kRules = []<int... kOps>(std::integer_sequence<int, kOps...>) {
    return std::array{&RulesOf<V>::template apply<static_cast<Op>(kOps)>...};
  }(std::make_integer_sequence<int, kOperationCount>{});
  // A quotient is often rounded down afterwards, and an approximate one is 0 for divisors above 2^126.
  const bool divides = op == Op::kDiv || op == Op::kMod || op == Op::kAtan2 || op == Op::kPow;
  IrBuilder& builder = get_builder();
  const bool approximate = std::exchange(builder.approximate, builder.approximate && !divides);
  const V result = kRules.at(static_cast<size_t>(op))(a, b, c);
  builder.approximate = approximate;
  return result;
}

template <class V>
V emit_output_modifier(const V& value, RealOf<V> addend, RealOf<V> factor, Mask absolute) {
  return RulesOf<V>::modify_output(value, {addend, factor, {absolute}});
}

#define SHADECAST_INSTANTIATE(V)                               \
  template V emit_constant<V>(RealOf<V>);                      \
  template V emit_operation(Op, const V&, const V&, const V&); \
  template V emit_output_modifier(const V&, RealOf<V>, RealOf<V>, Mask);
SHADECAST_INSTANTIATE(Floats)
SHADECAST_INSTANTIATE(Doubles)
SHADECAST_INSTANTIATE(Dual)
SHADECAST_INSTANTIATE(Interval)
#undef SHADECAST_INSTANTIATE

}  // namespace shadecast::expr::codegen
