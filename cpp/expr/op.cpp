#include "expr/op.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace shadecast::expr {

Op operation_named(std::string_view name) {
  for (size_t i = 0; i < kOpInfo.size(); ++i) {
    const auto op = static_cast<Op>(i);
    if (kOpInfo[i].name == name && (op < Op::kMulAdd || op > Op::kFunction)) return op;
  }
  throw std::invalid_argument("unknown operation '" + std::string(name) + "'");
}

double apply(Op op, double a, double b, double c) {
  switch (op) {
    case Op::kCopy: return a;
    case Op::kNeg: return -a;
    case Op::kAbs: return std::abs(a);
    case Op::kSquare: return a * a;
    case Op::kSqrt: return std::sqrt(a);
    case Op::kFloor: return std::floor(a);
    case Op::kRound: return std::nearbyint(a);
    case Op::kSin: return std::sin(a);
    case Op::kCos: return std::cos(a);
    case Op::kAsin: return std::asin(a);
    case Op::kAcos: return std::acos(a);
    case Op::kExp: return std::exp(a);
    case Op::kLog: return std::log(a);
    case Op::kIsNan: return std::isnan(a);
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: return a / b;
    case Op::kMin: return std::isnan(b) ? b : std::min(a, b);
    case Op::kMax: return std::isnan(b) ? b : std::max(a, b);
    case Op::kMod: {
      const double rest = std::fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case Op::kPow: return std::pow(a, b);
    case Op::kAtan2: return std::atan2(a, b);
    case Op::kLength2: return std::sqrt(a * a + b * b);
    case Op::kLess: return a < b;
    case Op::kLessEqual: return a <= b;
    case Op::kEqual: return a == b;
    case Op::kSelect: return a != 0 ? b : c;
    case Op::kLength3: return std::sqrt(a * a + b * b + c * c);
    case Op::kSmoothMin: {
      const double overlap = std::fmax(c - std::abs(a - b), 0.0);
      return apply(Op::kMin, a, b) - overlap * overlap / (4 * c);
    }
    case Op::kSmoothMax: return -apply(Op::kSmoothMin, -a, -b, c);
    case Op::kMulAdd: return a * b + c;
    case Op::kMin3: return apply(Op::kMin, apply(Op::kMin, a, b), c);
    case Op::kMax3: return apply(Op::kMax, apply(Op::kMax, a, b), c);
    case Op::kMinMax: return apply(Op::kMax, apply(Op::kMin, a, b), c);
    case Op::kMaxMin: return apply(Op::kMin, apply(Op::kMax, a, b), c);
    case Op::kMedian: return apply(Op::kMinMax, a, b, apply(Op::kMaxMin, a, b, c));
    default: throw std::invalid_argument("a " + std::string(name(op)) + " has no value by itself");
  }
}

}  // namespace shadecast::expr
