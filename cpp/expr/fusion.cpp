#include "expr/fusion.h"

#include <algorithm>

#include "expr/algebra.h"

namespace shadecast::expr {
namespace {

void count_uses(std::vector<Step>& steps, const Listing& listing) {
  for (Step& step : steps) step.uses = 0;
  for (const uint32_t root : listing.root_rows()) ++steps[root].uses;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->uses == 0 || !step->varying) continue;
    for (const uint32_t operand : step->used_operands()) ++steps[operand].uses;
  }
}

bool can_absorb(const Step& inner) { return inner.varying && inner.uses == 1 && is_basic(inner.op); }

void fuse_products(std::vector<Step>& steps) {
  for (Step& step : steps) {
    for (int i = 0; i < 2 && step.op == Op::kAdd; ++i) {
      const Step& inner = steps[step.operands[i]];
      if (!can_absorb(inner) || inner.op != Op::kMul) continue;
      step.op = Op::kMulAdd;
      step.operands = {inner.operands[0], inner.operands[1], step.operands[1 - i]};
    }
  }
}

// The truth table of an ordering operation, given those of its operands.
uint8_t truth_table(Op op, const std::array<uint8_t, 3>& operands) {
  uint8_t table = 0;
  for (int bit = 0; bit < 8; ++bit) {
    const auto at = [&](int i) { return operands[i] >> bit & 1; };
    table |= static_cast<int>(apply(op, at(0), at(1), at(2))) << bit;
  }
  return table;
}

// However minima and maxima of three values are nested, they amount to one of five operations, and what they
// do to zeros and ones tells which (Knuth's zero-one principle). This covers clamps and sorting networks.
bool fuse_ordering(Step& step, const std::vector<Step>& steps, int opened_operands) {
  constexpr std::array<uint8_t, 3> kLeafTables = {0xf0, 0xcc, 0xaa};
  std::array<uint32_t, 6> leaves{};
  int leaf_count = 0;
  const auto leaf_table = [&](uint32_t row) {
    const auto index = std::find(leaves.begin(), leaves.begin() + leaf_count, row) - leaves.begin();
    if (index == leaf_count) leaves[leaf_count++] = row;
    return kLeafTables[index % 3];
  };
  std::array<uint8_t, 3> operand_tables{};
  for (int i = 0; i < 2; ++i) {
    const Step& inner = steps[step.operands[i]];
    if ((opened_operands >> i & 1) == 0) {
      operand_tables[i] = leaf_table(step.operands[i]);
      continue;
    }
    if (!inner.varying || !is_ordering(inner.op)) return false;
    std::array<uint8_t, 3> inner_tables{};
    std::ranges::transform(inner.used_operands(), inner_tables.begin(), leaf_table);
    operand_tables[i] = truth_table(inner.op, inner_tables);
  }
  if (leaf_count != 3) return false;
  const uint8_t wanted = truth_table(step.op, operand_tables);
  for (const Op op : {Op::kMin3, Op::kMax3, Op::kMedian, Op::kMinMax, Op::kMaxMin}) {
    for (const auto [a, b, c] : {std::array{0, 1, 2}, std::array{0, 2, 1}, std::array{1, 2, 0}}) {
      if (truth_table(op, {kLeafTables[a], kLeafTables[b], kLeafTables[c]}) != wanted) continue;
      step.op = op;
      step.operands = {leaves[a], leaves[b], leaves[c]};
      return true;
    }
  }
  return false;
}

void fuse_orderings(std::vector<Step>& steps) {
  for (Step& step : steps) {
    for (const int opened_operands : {3, 1, 2}) {
      if (step.varying && (step.op == Op::kMin || step.op == Op::kMax))
        fuse_ordering(step, steps, opened_operands);
    }
  }
}

// The steps whose zeros may reach a divisor, or anything else that tells -0 from 0.
std::vector<bool> signed_zeros(const std::vector<Step>& steps) {
  using enum Op;
  std::vector<bool> matters(steps.size());
  for (size_t row = steps.size(); row-- > 0;) {
    const Step& step = steps[row];
    if (step.uses == 0 || !step.varying) continue;
    const Op op = step.op;
    const bool erases = op == kAbs || op == kSquare || op == kLength2 || op == kLength3 || op == kExp;
    for (int i = 0; i < arity(op); ++i) {
      const bool tells = op == kAtan2 || (op == kDiv && i == 1) || (op == kPow && i == 0);
      if (tells || (matters[row] && !erases)) matters[step.operands[i]] = true;
    }
  }
  return matters;
}

// Turns x + u, u - x, x * u, -x and |x| into the finish of the step that gives x, or else of a copy of x.
void fuse_finishes(std::vector<Step>& steps, const Listing& listing) {
  const std::vector<bool> sign_matters = signed_zeros(steps);
  for (Step& step : steps) {
    if (step.uses == 0 || !step.varying) continue;
    const auto uniform = [&](int i) {
      const uint32_t row = step.operands[i];
      return steps[row].varying ? std::nullopt : std::optional(Expr(listing.rows()[row].node));
    };
    Step finish{Op::kCopy, true, {step.operands[0]}, step.uses};
    if (step.op == Op::kAdd) finish.addend = uniform(1);
    if (step.op == Op::kMul) finish.factor = uniform(1);
    if (step.op == Op::kNeg) finish.factor = -1;
    // (x - u) * -1 is -0 where u - x is 0.
    if (const auto from =
            step.op == Op::kSub && !sign_matters[&step - steps.data()] ? uniform(0) : std::nullopt) {
      finish = {Op::kCopy, true, {step.operands[1]}, step.uses, -*from, -1};
    }
    finish.absolute = step.op == Op::kAbs;
    if (!finish.addend && !finish.factor && !finish.absolute) continue;

    const Step& inner = steps[finish.operands[0]];
    const bool negation = step.op == Op::kNeg;
    const bool in_order =
        !inner.absolute && (!inner.factor || finish.absolute || negation) && !(inner.addend && finish.addend);
    if (can_absorb(inner) && in_order) {
      finish.op = inner.op;
      finish.operands = inner.operands;
      if (inner.addend) finish.addend = inner.addend;
      if (inner.factor) finish.factor = negation ? -*inner.factor : *inner.factor;
    }
    step = std::move(finish);
  }
}

}  // namespace

std::vector<Step> fused_steps(const Listing& listing) {
  std::vector<Step> steps;
  steps.reserve(listing.rows().size());
  for (const auto& [node, operands] : listing.rows()) steps.push_back({node->op, node->varying, operands});
  count_uses(steps, listing);
  fuse_products(steps);
  fuse_orderings(steps);
  count_uses(steps, listing);
  fuse_finishes(steps, listing);
  count_uses(steps, listing);
  return steps;
}

}  // namespace shadecast::expr
