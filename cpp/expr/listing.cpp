#include "expr/listing.h"

#include <memory_resource>
#include <stdexcept>
#include <unordered_map>

#include "base/threads.h"
#include "expr/algebra.h"

namespace shadecast::expr {

Listing::Listing(std::vector<Expr> roots) : roots_(std::move(roots)) {
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<const Node*, uint32_t> row_of(&memory);
  std::vector<Node*> stack;
  for (const Expr& root : roots_) {
    if (!row_of.contains(root.node())) stack.push_back(root.node());
    while (!stack.empty()) {
      Row row{stack.back(), {}};
      Node* pending = nullptr;
      for (int i = 0; i < arity(row.node->op); ++i) {
        Node* operand = row.node->operands[i];
        if (const auto found = row_of.find(operand); found != row_of.end()) {
          row.operands[i] = found->second;
        } else if (pending == nullptr || operand->depth > pending->depth) {
          pending = operand;
        }
      }
      if (pending != nullptr) {
        stack.push_back(pending);
        continue;
      }
      stack.pop_back();
      row_of.emplace(row.node, rows_.size());
      rows_.push_back(row);
      if (rows_.size() % 4096 == 0) checkpoint();
    }
    root_rows_.push_back(row_of.at(root.node()));
  }
}

template <class T, class Compute>
std::vector<T> Listing::propagate(Compute compute) const {
  std::vector<T> values, results;
  values.reserve(rows_.size());
  for (const Row& row : rows_) values.push_back(compute(row, values));
  results.reserve(root_rows_.size());
  for (const uint32_t row : root_rows_) results.push_back(values[row]);
  return results;
}

std::vector<Expr> Listing::substitute(std::span<const Expr> replacements, int first) const {
  return propagate<Expr>([&](const Row& row, const std::vector<Expr>& done) {
    if (!row.node->varying || row.node->op == Op::kFunction) return Expr(row.node);
    const auto [a, b, c] = row.operands;
    if (row.node->op != Op::kInput) return make(row.node->op, done[a], done[b], done[c]);
    const auto index = static_cast<int64_t>(row.node->value) - first;
    if (index < 0 || index >= std::ssize(replacements)) {
      throw std::invalid_argument("a traced function used a traced point that belongs to another function");
    }
    return replacements[index];
  });
}

std::vector<double> Listing::evaluate(const Parameters& parameters) const {
  return propagate<double>([&](const Row& row, const std::vector<double>& done) {
    const Node& node = *row.node;
    if (node.op == Op::kParameter) {
      if (const auto found = parameters.find(*node.name); found != parameters.end()) return found->second;
    }
    if (node.varying) throw std::invalid_argument("the value depends on a traced point");
    const auto [a, b, c] = row.operands;
    return arity(node.op) == 0 ? node.value : apply(node.op, done[a], done[b], done[c]);
  });
}

}  // namespace shadecast::expr
