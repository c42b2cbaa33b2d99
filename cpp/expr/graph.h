// Immutable scalar expressions. Equal expressions are one node, so comparing two is comparing pointers.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "expr/op.h"

namespace shadecast::expr {

class Function;

struct Node {
  Op op = Op::kConstant;
  bool varying = false;     // depends on an input or a native function
  bool parametric = false;  // depends on a parameter
  uint32_t depth = 0;
  uint64_t hash = 0;  // of the structure, so the same in every process
  double value = 0;   // a constant's value, an input's index or a parameter's default
  std::array<Node*, 3> operands{};
  std::unique_ptr<std::string> name;  // a parameter's
  std::shared_ptr<const Function> callee{};
  std::atomic<uint32_t> references = 1;
  Node* next = nullptr;  // in its hash bucket
};

class Expr {
 public:
  Expr(double constant = 0);  // implicit, so that formulas can mix numbers and expressions
  static Expr input(int index);
  static Expr parameter(const std::string& name, double default_value);
  static Expr function(std::shared_ptr<const Function> callee);
  // Exactly this node. Use make(), which simplifies first.
  static Expr verbatim(Op op, const Expr& a, const Expr& b, const Expr& c);

  explicit Expr(Node* node) : node_(node) { node_->references.fetch_add(1, std::memory_order_relaxed); }
  Expr(const Expr& other) : Expr(other.node_) {}
  Expr(Expr&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Expr& operator=(Expr other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Expr();

  Node* node() const { return node_; }
  const Node* operator->() const { return node_; }
  Expr operand(int index) const { return Expr(node_->operands[index]); }
  bool is_constant() const { return node_->op == Op::kConstant; }
  bool is(double constant) const { return is_constant() && node_->value == constant; }
  bool operator==(const Expr&) const = default;

 private:
  explicit Expr(Node&& prototype);

  Node* node_;
};

}  // namespace shadecast::expr
