// A graph as a list in which operands come before their users, so that no pass needs to recurse.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "expr/graph.h"

namespace shadecast::expr {

// Values by name. A parameter that is left out takes its default.
using Parameters = std::map<std::string, double, std::less<>>;

class Listing {
 public:
  struct Row {
    Node* node;
    std::array<uint32_t, 3> operands;  // row numbers; unused ones are 0
  };

  // Lists the roots in turn, each one's deepest operand first, which keeps few values alive at once.
  explicit Listing(std::vector<Expr> roots);

  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<uint32_t>& root_rows() const { return root_rows_; }

  // The roots with input `first + i` replaced by replacements[i].
  std::vector<Expr> substitute(std::span<const Expr> replacements, int first = 0) const;

  // The values of roots that depend on no input.
  std::vector<double> evaluate(const Parameters& parameters) const;

 private:
  template <class T, class Compute>
  std::vector<T> propagate(Compute compute) const;

  std::vector<Expr> roots_;  // keep the nodes alive
  std::vector<Row> rows_;
  std::vector<uint32_t> root_rows_;
};

inline double evaluate(const Expr& uniform, const Parameters& parameters) {
  return uniform.is_constant() ? uniform->value : Listing({uniform}).evaluate(parameters)[0];
}

}  // namespace shadecast::expr
