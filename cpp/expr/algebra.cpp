#include "expr/algebra.h"

#include <cmath>
#include <optional>

namespace shadecast::expr {
namespace {

bool is_power_of_two(const Expr& a) {
  int exponent = 0;
  return a.is_constant() && std::abs(std::frexp(a->value, &exponent)) == 0.5 && std::abs(exponent) < 100;
}

// By squaring: exact for negative bases, and far cheaper than exp and log.
Expr integer_power(Expr base, int exponent) {
  if (exponent < 0) return 1 / integer_power(base, -exponent);
  Expr result = 1;
  for (; exponent > 0; exponent /= 2, base = square(base)) {
    if (exponent % 2 == 1) result = result * base;
  }
  return result;
}

// Commutative operands have one order, with the one that is the same at every point last.
bool out_of_order(const Expr& a, const Expr& b) {
  return std::tuple(!a->varying, a.is_constant(), a->hash) >
         std::tuple(!b->varying, b.is_constant(), b->hash);
}

std::optional<Expr> simplified(Op op, const Expr& a, const Expr& b, const Expr& c) {
  switch (op) {
    case Op::kCopy: return a;
    case Op::kNeg:
      if (a->op == Op::kNeg) return a.operand(0);
      break;
    case Op::kAbs:
      if (a->op == Op::kAbs || a->op == Op::kSquare) return a;
      [[fallthrough]];
    case Op::kSquare:
      if (a->op == Op::kNeg) return make(op, a.operand(0));
      break;
    case Op::kAdd:
      if (out_of_order(a, b)) return b + a;
      if (b.is(0)) return a;
      if (b->op == Op::kNeg && b->varying) return a - b.operand(0);
      if (a->op == Op::kNeg && a->varying) return b - a.operand(0);
      break;
    case Op::kSub:
      if (a.is(0)) return -b;
      if (!b->varying || b->op == Op::kNeg) return a + -b;
      break;
    case Op::kMul:
      if (out_of_order(a, b)) return b * a;
      if (b.is(0)) return b;
      if (b.is(1)) return a;
      if (b.is(-1)) return -a;
      if (a == b) return square(a);
      break;
    case Op::kDiv:
      if (is_power_of_two(b)) return a * (1 / b->value);
      break;
    case Op::kMin:
    case Op::kMax:
      if (a == b) return a;
      break;
    case Op::kPow:
      if (b.is(0.5)) return sqrt(a);
      if (b.is_constant() && std::abs(b->value) <= 64 && b->value == std::floor(b->value)) {
        return integer_power(a, static_cast<int>(b->value));
      }
      break;
    case Op::kSelect:
      if (a.is_constant()) return a.is(0) ? c : b;
      if (b == c) return b;
      break;
    default: break;
  }
  return std::nullopt;
}

}  // namespace

Expr make(Op op, const Expr& a, const Expr& b, const Expr& c) {
  const int count = arity(op);
  if (a.is_constant() && (count < 2 || b.is_constant()) && (count < 3 || c.is_constant())) {
    return apply(op, a->value, b->value, c->value);
  }
  if (std::optional<Expr> result = simplified(op, a, b, c)) return *std::move(result);
  return Expr::verbatim(op, a, b, c);
}

}  // namespace shadecast::expr
