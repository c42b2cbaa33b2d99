#include "expr/passes/autodiff.h"

#include <hwy/base.h>

#include <algorithm>
#include <unordered_map>

#include "expr/algebra.h"
#include "expr/listing.h"
#include "expr/passes/function_tangent.h"

namespace shadecast::expr {
namespace {

// The names that the derivative rules use, over graph nodes. Expr's own == compares identities.
namespace rules {

struct Floats {
  Expr node;

  Floats operator+(const Floats& other) const { return {node + other.node}; }
  Floats operator-(const Floats& other) const { return {node - other.node}; }
  Floats operator*(const Floats& other) const { return {node * other.node}; }
  Floats operator/(const Floats& other) const { return {node / other.node}; }
  Expr operator==(const Floats& other) const { return make(Op::kEqual, node, other.node); }
};

// The derivatives across and up the screen.
struct Tangent {
  Expr across, up;

  Tangent operator+(const Tangent& other) const { return {across + other.across, up + other.up}; }
  Tangent operator*(const Floats& factor) const { return {across * factor.node, up * factor.node}; }
  bool is_zero() const { return across.is(0) && up.is(0); }
};

Floats all(double value) { return {value}; }
Floats at_least(const Floats& a, const Floats& b) { return {max(a.node, b.node)}; }
Floats at_most(const Floats& a, const Floats& b) { return {min(a.node, b.node)}; }
Tangent choose(const Expr& test, const Tangent& a, const Tangent& b) {
  return {select(test, a.across, b.across), select(test, a.up, b.up)};
}

template <Op kOp>
Floats compute(const Floats& a) {
  return {make(kOp, a.node)};
}

// NOLINTBEGIN(readability-identifier-naming): these are Highway's names
namespace hn {
Floats Neg(const Floats& a) { return compute<Op::kNeg>(a); }
Floats Abs(const Floats& a) { return compute<Op::kAbs>(a); }
Floats Sqrt(const Floats& a) { return compute<Op::kSqrt>(a); }
Floats Floor(const Floats& a) { return compute<Op::kFloor>(a); }
Floats IfThenElse(const Expr& test, const Floats& a, const Floats& b) {
  return {select(test, a.node, b.node)};
}
Floats CopySign(const Floats& a, const Floats& sign) {
  return IfThenElse(sign.node < 0, Neg(Abs(a)), Abs(a));
}
}  // namespace hn
// NOLINTEND(readability-identifier-naming)

#include "expr/ops/derivatives-inl.h"

}  // namespace rules

using rules::Tangent;

const ScreenDerivative* find_marker(const Node& node) {
  if (node.op != Op::kResult) return nullptr;
  return dynamic_cast<const ScreenDerivative*>(node.operands[0]->operands[0]->callee.get());
}

class Differentiator {
 public:
  explicit Differentiator(std::span<const Seed> seeds) {
    for (const Seed& seed : seeds) tangents_.try_emplace(seed[0].node(), seed[0], Tangent{seed[1], seed[2]});
  }

  const Tangent& differentiate(const Expr& root) {
    const Listing listing({root});
    for (const Listing::Row& row : listing.rows()) {
      const Expr value(row.node);
      if (!tangents_.contains(row.node)) tangents_.try_emplace(row.node, value, compute_tangent(value));
    }
    return get_tangent(root);
  }

 private:
  const Tangent& get_tangent(const Expr& value) const { return tangents_.at(value.node()).second; }

  Tangent compute_tangent(const Expr& value) {
    if (value->op == Op::kResult) return compute_result_tangent(value);
    if (!is_basic(value->op)) return {};
    std::array<rules::Floats, 3> operands;
    std::array<Tangent, 3> tangents;
    for (int i = 0; i < arity(value->op); ++i) tangents[i] = get_tangent(operands[i].node = value.operand(i));
    if (std::ranges::all_of(tangents, &Tangent::is_zero)) return {};
    static constexpr auto kRules = []<int... kOps>(std::integer_sequence<int, kOps...>) {
      return std::array{&rules::apply_chain_rule<static_cast<Op>(kOps), Tangent>...};
    }(std::make_integer_sequence<int, kOperationCount>{});
    return kRules[static_cast<int>(value->op)]({value}, operands[0], operands[1], operands[2], tangents[0],
                                               tangents[1], tangents[2], {});
  }

  // Equal calls are one node, so all the results of a call share one call of its tangent.
  Tangent compute_result_tangent(const Expr& result) {
    std::vector<Expr> arguments;
    bool is_constant = true;
    Expr link = result.operand(0);
    for (; link->op == Op::kArgument; link = link.operand(0)) {
      const Tangent& tangent = get_tangent(link.operand(1));
      arguments.insert(arguments.begin(), {link.operand(1), tangent.across, tangent.up});
      is_constant &= tangent.is_zero();
    }
    if (is_constant || !link->callee || dynamic_cast<const FunctionTangent*>(link->callee.get()) != nullptr)
      return {};
    std::shared_ptr<const Function>& tangent = function_tangents_[link->callee.get()];
    if (!tangent) tangent = std::make_shared<FunctionTangent>(link->callee);
    const std::vector<Expr> derivatives = call(tangent, arguments);
    const auto index = static_cast<size_t>(std::clamp(result.operand(1)->value, 0.0, 1e9));
    return {derivatives.at(2 * index), derivatives.at(2 * index + 1)};
  }

  std::unordered_map<const Node*, std::pair<Expr, Tangent>> tangents_;  // the Expr keeps the node alive
  std::unordered_map<const Function*, std::shared_ptr<const Function>> function_tangents_;
};

}  // namespace

std::vector<Expr> resolve_derivatives(std::vector<Expr> roots, std::span<const Seed> seeds) {
  Differentiator differentiator(seeds);
  const Listing listing(std::move(roots));
  std::vector<Expr> resolved, results;
  for (const auto& [node, operands] : listing.rows()) {
    if (const ScreenDerivative* marker = find_marker(*node)) {
      const Tangent& tangent = differentiator.differentiate(resolved[operands[0]].operand(1));
      resolved.push_back(marker->axis == 0 ? tangent.across : tangent.up);
    } else {
      resolved.push_back(arity(node->op) == 0 ? Expr(node)
                                              : make(node->op, resolved[operands[0]], resolved[operands[1]],
                                                     resolved[operands[2]]));
    }
  }
  for (const uint32_t row : listing.root_rows()) results.push_back(resolved[row]);
  return results;
}

}  // namespace shadecast::expr
