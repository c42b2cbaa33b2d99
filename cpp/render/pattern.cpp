#include "render/pattern.h"

#include <algorithm>
#include <stdexcept>

#include "expr/algebra.h"

namespace shadecast {
namespace {

using expr::Expr;
using expr::Op;
using Row = expr::Listing::Row;

Expr slot(size_t number) { return Expr::input(kFirstInput + kFirstSlot + static_cast<int>(number)); }

// No user's parameter starts with a null character.
std::string slot_name(size_t number) { return '\0' + std::to_string(number); }

// The order in which to visit a row's operands. make() orders those of a sum or product by hashes that depend
// on the constants, so here it goes by `shapes`, which do not.
std::array<int, 3> visiting_order(const Row& row, const std::vector<uint64_t>& shapes) {
  const bool commutes = row.node->op == Op::kAdd || row.node->op == Op::kMul;
  return commutes && shapes[row.operands[0]] > shapes[row.operands[1]] ? std::array{1, 0, 2}
                                                                       : std::array{0, 1, 2};
}

std::vector<uint64_t> shapes_of(const std::vector<Row>& rows) {
  std::vector<uint64_t> shapes;
  for (const Row& row : rows) {
    const Op op = row.node->op;
    uint64_t shape = arity(op) == 0 && op != Op::kConstant ? row.node->hash : static_cast<uint64_t>(op);
    const std::array<int, 3> order = visiting_order(row, shapes);
    for (int i = 0; i < arity(op); ++i) {
      shape = (shape ^ shape >> 29) * 0x9e3779b97f4a7c15 + shapes[row.operands[order[i]]];
    }
    shapes.push_back(shape);
  }
  return shapes;
}

}  // namespace

Pattern::Pattern(std::vector<Expr> graphs) {
  const expr::Listing listing(std::move(graphs));
  const std::vector<Row>& rows = listing.rows();
  const std::vector<uint64_t> shapes = shapes_of(rows);
  const auto new_slot = [&](uint32_t row) {
    constants.push_back(rows[row].node->value);
    return static_cast<int>(constants.size()) - 1;
  };

  std::vector<std::array<int, 3>> slots(rows.size(), {-1, -1, -1});
  std::vector<bool> visited(rows.size());
  for (std::vector<uint32_t> stack = listing.root_rows(); !stack.empty();) {
    const uint32_t at = stack.back();
    stack.pop_back();
    if (visited[at]) continue;
    visited[at] = true;
    const Op op = rows[at].node->op;
    for (const int i : visiting_order(rows[at], shapes)) {
      if (i >= arity(op)) break;
      const uint32_t operand = rows[at].operands[i];
      // A result's constant says which output it is.
      if (rows[operand].node->op == Op::kConstant && op != Op::kResult) slots[at][i] = new_slot(operand);
      stack.push_back(operand);
    }
  }

  std::vector<Expr> done;
  for (const auto& [node, operands] : rows) {
    if (node->op == Op::kParameter) parameters.push_back(*node->name);
    if (node->op == Op::kInput) {
      const double index = node->value - kFirstInput;
      if (index < 0 || index >= kFirstSlot)
        throw std::invalid_argument("a material used a traced value that belongs to another function");
      if (index < int{kInputCount}) reads |= InputSet{1} << static_cast<int>(index);
    }
    const auto operand = [&, &at = operands](int i) {
      const int number = slots[done.size()][i];
      return number < 0 ? done[at[i]] : slot(number);
    };
    done.push_back(arity(node->op) == 0 ? Expr(node) : make(node->op, operand(0), operand(1), operand(2)));
  }
  for (const uint32_t row : listing.root_rows())
    roots.push_back(done[row].is_constant() ? slot(new_slot(row)) : done[row]);
}

Family::Family(std::span<const Pattern* const> members) : pattern_(members.front()->roots) {
  const std::vector<double>& first = members.front()->constants;
  for (size_t i = 0; i < first.size(); ++i) {
    if (std::ranges::all_of(members,
                            [&](const Pattern* each) { return each->constants.at(i) == first[i]; })) {
      shared.emplace(slot_name(i), first[i]);
    } else {
      varying.push_back(static_cast<int>(i));
    }
  }
  for (const Pattern* member : members) {
    for (const int column : varying) table.push_back(static_cast<float>(member->constants.at(column)));
  }
}

std::vector<Expr> Family::roots() const {
  std::vector<Expr> replacements;
  replacements.reserve(kFirstSlot + shared.size() + varying.size());
  for (int i = 0; i < kFirstSlot; ++i) replacements.push_back(Expr::input(kFirstInput + i));
  for (size_t i = 0, next = 0; i < shared.size() + varying.size(); ++i) {
    const bool varies = next < varying.size() && std::cmp_equal(varying[next], i);
    replacements.push_back(varies ? slot(next++) : Expr::parameter(slot_name(i), 0));
  }
  return expr::Listing(pattern_).substitute(replacements, kFirstInput);
}

}  // namespace shadecast
