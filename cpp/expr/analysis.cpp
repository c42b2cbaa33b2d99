#include "expr/analysis.h"

#include <cmath>
#include <limits>

#include "expr/interpreter.h"

namespace shadecast::expr {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

// Intervals are tighter over small cells, so one batch tiles the box 16 by 16 in its first two inputs.
void run_over(IntervalInterpreter& machine, const std::array<Range, 3>& box) {
  constexpr int kSide = 16;
  static_assert(kSide * kSide == kBatch);
  std::fill_n(machine.inputs(), Tape::kInputs, IntervalColumn{});
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = box[axis];
    const double width = (high - low) / (axis < 2 ? kSide : 1);
    for (int lane = 0; lane < kBatch; ++lane) {
      const int cell = axis == 0 ? lane % kSide : axis == 1 ? lane / kSide : 0;
      machine.inputs()[axis].low[lane] = static_cast<float>(low + cell * width);
      machine.inputs()[axis].high[lane] = static_cast<float>(low + (cell + 1) * width);
    }
  }
  machine.run(kBatch);
}

Range hull(const IntervalColumn& cells) {
  return {std::ranges::min(cells.low), std::ranges::max(cells.high)};
}

double most(const Range& a) { return std::max(-a.low, a.high); }
double least(const Range& a) { return std::max({a.low, -a.high, 0.0}); }
double times(double slope, double factor) { return slope == 0 ? 0 : slope * factor; }

// The steepest slope of op(a, b, c) along one axis, from its operands' ranges and slopes.
double chain(Op op, const Range& a, const Range& b, double da, double db, double dc) {
  using enum Op;
  switch (op) {
    case kNeg:
    case kAbs:
    case kSin:
    case kCos: return da;
    case kSquare: return times(da, 2 * most(a));
    case kSqrt: return times(da, 0.5 / std::sqrt(std::max(a.low, 0.0)));
    case kExp: return times(da, std::exp(a.high));
    case kLog: return times(da, 1 / std::max(a.low, 0.0));
    case kAdd:
    case kSub: return da + db;
    case kMul: return times(da, most(b)) + times(db, most(a));
    case kDiv: return times(da, 1 / least(b)) + times(db, most(a) / (least(b) * least(b)));
    case kMin:
    case kMax:
    case kSmoothMin:
    case kSmoothMax: return std::max(da, db) + dc / 4;
    case kLength2:
    case kLength3: return std::sqrt(da * da + db * db + dc * dc);
    default: return times(da + db + dc, kEndless);
  }
}

Parity parity_of(Op op, Parity a, Parity b, Parity c) {
  using enum Op;
  const Parity worst = std::max({a, b, c});
  if (worst != Parity::kOdd) return worst;
  switch (op) {
    case kAbs:
    case kSquare:
    case kCos:
    case kLength2:
    case kLength3: return Parity::kEven;
    case kNeg:
    case kSin: return Parity::kOdd;
    case kMul:
    case kDiv: return a == b ? Parity::kEven : Parity::kOdd;
    case kAdd:
    case kSub: return a == b ? Parity::kOdd : Parity::kUnknown;
    default: return Parity::kUnknown;
  }
}

}  // namespace

Range range_over(const Expr& value, const std::array<Range, 3>& box, const Parameters& parameters) {
  const Program program(std::make_shared<Tape>(value), parameters);
  IntervalInterpreter machine(program);
  run_over(machine, box);
  return hull(machine.output(0));
}

double slope_over(const Expr& value, const std::array<Range, 3>& box, const Parameters& parameters) {
  constexpr size_t kMostRows = 4096;  // each takes a register
  const Listing listing({value});
  std::vector<Expr> every;
  for (const Listing::Row& row : listing.rows()) {
    if (row.node->op == Op::kFunction || every.size() == kMostRows) return kEndless;
    every.emplace_back(row.node);
  }
  const Program program(std::make_shared<Tape>(every, Tape::kInputs), parameters);
  IntervalInterpreter machine(program);
  run_over(machine, box);

  std::vector<std::array<double, 3>> slopes;
  slopes.reserve(every.size());
  for (const Listing::Row& row : listing.rows()) {
    const Op op = row.node->op;
    const Range a = hull(machine.output(static_cast<int>(row.operands[0])));
    const Range b = hull(machine.output(static_cast<int>(row.operands[1])));
    std::array<double, 3> own{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto slope = [&](int i) { return i < arity(op) ? slopes[row.operands[i]][axis] : 0; };
      own[axis] = op == Op::kInput ? row.node->value == axis : chain(op, a, b, slope(0), slope(1), slope(2));
    }
    slopes.push_back(own);
  }
  const auto [x, y, z] = slopes.back();
  return std::fmin(std::sqrt(x * x + y * y + z * z), kEndless);  // fmin drops a NaN
}

Parity parity(const Expr& value, const Expr& input) {
  const Listing listing({value});
  std::vector<Parity> found;
  found.reserve(listing.rows().size());
  for (const Listing::Row& row : listing.rows()) {
    const Op op = row.node->op;
    const auto of = [&](int i) { return i < arity(op) ? found[row.operands[i]] : Parity::kIndependent; };
    found.push_back(row.node == input.node() ? Parity::kOdd : parity_of(op, of(0), of(1), of(2)));
  }
  return found.back();
}

}  // namespace shadecast::expr
