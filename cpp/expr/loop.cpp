#include "expr/loop.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include "expr/algebra.h"
#include "expr/interpreter.h"

namespace shadecast::expr {
namespace {

// Unrolled code can be pruned, and works out once a call whatever depends only on the step and on parameters.
constexpr size_t kMostUnrolledNodes = 1024;

// Calls visit(a's column, b's column) for each of the columns that make up a register.
template <class T, class Visit>
void each_column(const Column<T>& a, Column<T>& b, const Visit& visit) {
  visit(a, b);
}

template <class Visit>
void each_column(const DualColumn& a, DualColumn& b, const Visit& visit) {
  visit(a.value, b.value);
  for (int axis = 0; axis < 3; ++axis) visit(a.slope[axis], b.slope[axis]);
}

template <class Visit>
void each_column(const IntervalColumn& a, IntervalColumn& b, const Visit& visit) {
  visit(a.low, b.low);
  visit(a.high, b.high);
  visit(a.undefined, b.undefined);
}

template <class Register>
void copy(const Register* from, Register* to, int registers, int lanes) {
  for (int i = 0; i < registers; ++i) {
    each_column(from[i], to[i],
                [&](const auto& a, auto& b) { std::copy_n(a.begin(), padded(lanes), b.begin()); });
  }
}

template <class T>
void set(Column<T>& column, float value, int lanes) {
  std::fill_n(column.begin(), padded(lanes), value);
}

void set(DualColumn& column, float value, int lanes) {
  set(column.value, value, lanes);
  for (Column<float>& slope : column.slope) set(slope, 0, lanes);
}

void set(IntervalColumn& column, float value, int lanes) {
  set(column.low, value, lanes);
  set(column.high, value, lanes);
  set(column.undefined, kNeverNan, lanes);
}

template <class T>
const T* values(const Column<T>& column) {
  return column.data();
}
const float* values(const DualColumn& column) { return column.value.data(); }

// The lanes that are still looping. Those that stop are squeezed out, so one slow lane does not keep a whole
// batch going.
class Survivors {
 public:
  explicit Survivors(int lanes) : width_(lanes), alive_(lanes) {
    std::iota(origin_.begin(), origin_.end(), 0);
    std::fill_n(looping_.begin(), lanes, 1);
  }

  int width() const { return width_; }
  int alive() const { return alive_; }

  // Hands the state of the lanes that `stops` picks to `out`.
  template <class Register, class Stops>
  void retire(const Register* state, Register* out, int size, const Stops& stops) {
    for (int first = 0; first < width_; first += kWidestVector) {
      int any = 0;
#pragma omp simd reduction(| : any)
      for (int i = first; i < first + kWidestVector; ++i) any |= looping_[i] & static_cast<int>(stops(i));
      for (int i = first; any != 0 && i < first + kWidestVector; ++i) {
        if (looping_[i] == 0 || !stops(i)) continue;
        looping_[i] = 0;
        --alive_;
        for (int r = 0; r < size; ++r) {
          each_column(state[r], out[r], [&](const auto& a, auto& b) { b[origin_[i]] = a[i]; });
        }
      }
    }
  }

  // Fills the gaps from the end, which moves each lane at most once for every lane that stopped.
  template <class Register>
  void squeeze(Register* registers, int size) {
    if (padded(alive_) == padded(width_)) return;
    for (int gap = 0, last = width_ - 1; gap < alive_; ++gap) {
      if (looping_[gap] != 0) continue;
      while (looping_[last] == 0) --last;
      std::swap(looping_[gap], looping_[last]);
      origin_[gap] = origin_[last];
      for (int r = 0; r < size; ++r) {
        each_column(registers[r], registers[r], [&](const auto& a, auto& b) { b[gap] = a[last]; });
      }
    }
    width_ = alive_;
  }

 private:
  int width_, alive_;
  Column<int> origin_, looping_{};
};

// Sets up a step, runs it and returns the machine's "stop now".
template <class Runner>
const auto& take_step(Runner& machine, int step, int lanes) {
  if (step % 64 == 63) checkpoint();
  set(machine.inputs()[0], static_cast<float>(step), lanes);
  machine.run(lanes);
  return machine.output(0);
}

template <class Runner>
void advance(Runner& machine, int size, int lanes) {
  for (int i = 0; i < size; ++i) copy(&machine.output(1 + i), machine.inputs() + 1 + i, 1, lanes);
}

template <class Runner, class Register>
void iterate(const Loop& loop, const Program& program, const Register* in, Register* out, int lanes) {
  checkpoint();
  Runner machine(program);
  Register* state = machine.inputs() + 1;
  copy(in, state, loop.inputs, lanes);
  copy(in, out, loop.outputs, lanes);  // so that the padding holds something
  const bool may_stop = !loop.body[0].is(0);
  Survivors survivors(lanes);
  for (int step = 0; step < loop.count && survivors.alive() > 0; ++step) {
    const auto* stop = values(take_step(machine, step, survivors.width()));
    if (may_stop) survivors.retire(state, out, loop.outputs, [&](int i) { return stop[i] != 0; });
    advance(machine, loop.outputs, survivors.width());
    survivors.squeeze(state, loop.inputs);
  }
  if (survivors.alive() == lanes) return copy(state, out, loop.outputs, lanes);
  survivors.retire(state, out, loop.outputs, [](int) { return true; });
}

void widen(IntervalColumn& hull, const IntervalColumn& range, int lane, bool first) {
  if (first) return each_column(range, hull, [&](const auto& a, auto& b) { b[lane] = a[lane]; });
  hull.low[lane] = std::min(hull.low[lane], range.low[lane]);
  hull.high[lane] = std::max(hull.high[lane], range.high[lane]);
  if (hull.undefined[lane] != range.undefined[lane]) hull.undefined[lane] = kSometimesNan;
}

std::vector<Expr> checked_body(std::vector<Expr> body, int steps, int argument_count) {
  if (steps < 0 || steps > Loop::kMostSteps || body.size() < 2 || std::ssize(body) - 1 > argument_count ||
      std::ranges::any_of(body, [](const Expr& each) { return each->parametric; })) {
    throw std::invalid_argument("a loop is malformed");
  }
  return body;
}

// Rewrites a loop's body over inputs 0, 1, ..., and appends to `arguments` what does not change from step to
// step, so that it is computed once, outside.
std::vector<Expr> close_over(const Listing& body, int first, std::vector<Expr>& arguments) {
  const auto& rows = body.rows();
  const auto last = static_cast<double>(first + std::ssize(arguments));
  std::vector<bool> changes(rows.size());
  std::vector<Expr> inner(rows.size());
  std::unordered_map<uint32_t, int> input_of_row;
  const auto from_inside = [&](uint32_t row) {
    const Op op = rows[row].node->op;
    if (changes[row] || op == Op::kConstant || op == Op::kFunction) return inner[row];
    const auto [entry, added] = input_of_row.try_emplace(row, 1 + arguments.size());
    if (added) arguments.emplace_back(rows[row].node);
    return Expr::input(entry->second);
  };
  // A call is a chain of arguments, which must be on one side as a whole: inside, if any link is.
  const auto chain_inside = [&](uint32_t row) {
    std::vector<uint32_t> links;
    for (; !changes[row] && rows[row].node->op == Op::kArgument; row = rows[row].operands[0])
      links.push_back(row);
    Expr applied = from_inside(row);
    for (auto link = links.rbegin(); link != links.rend(); ++link) {
      applied = make(Op::kArgument, applied, from_inside(rows[*link].operands[1]));
    }
    return applied;
  };
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const auto& [node, operands] = rows[row];
    if (node->op == Op::kInput && node->value >= first && node->value <= last) {
      changes[row] = true;
      inner[row] = Expr::input(static_cast<int>(node->value) - first);
    } else if (std::any_of(operands.begin(), operands.begin() + arity(node->op),
                           [&](uint32_t each) { return changes[each]; })) {
      changes[row] = true;
      std::array<Expr, 3> given{chain_inside(operands[0])};
      for (int i = 1; i < arity(node->op); ++i) given[i] = from_inside(operands[i]);
      inner[row] = make(node->op, given[0], given[1], given[2]);
    } else {
      inner[row] = Expr(node);
    }
  }
  std::vector<Expr> roots;
  for (const uint32_t row : body.root_rows()) roots.push_back(from_inside(row));
  return roots;
}

}  // namespace

Loop::Loop(int steps, std::vector<Expr> stop_and_next, int argument_count)
    : PreciseFunction(argument_count, static_cast<int>(stop_and_next.size()) - 1),
      count(steps),
      body(checked_body(std::move(stop_and_next), steps, argument_count)),
      program_(std::make_shared<Tape>(body, 1 + argument_count), {}),
      work_(steps * work_of(*program_.tape)) {
  for (const auto& function : program_.tape->functions) {
    if (const auto* inner = dynamic_cast<const Loop*>(function.get()))
      depth_ = std::max(depth_, inner->depth_ + 1);
  }
  if (depth_ > kDeepest)
    throw std::invalid_argument("loops may be nested at most " + std::to_string(kDeepest) + " deep");
}

void Loop::run(const Column<float>* in, Column<float>* out, int lanes) const {
  iterate<Interpreter>(*this, program_, in, out, lanes);
}

void Loop::run(const Column<double>* in, Column<double>* out, int lanes) const {
  iterate<Machine<Column<double>>>(*this, program_, in, out, lanes);
}

void Loop::run(const DualColumn* in, DualColumn* out, int lanes) const {
  iterate<Machine<DualColumn>>(*this, program_, in, out, lanes);
}

// The points of one cell may stop at different steps, so the result spans the state at each possible stop.
void Loop::run(const IntervalColumn* in, IntervalColumn* out, int lanes) const {
  checkpoint();
  IntervalInterpreter machine(program_);
  IntervalColumn* state = machine.inputs() + 1;
  copy(in, state, inputs, lanes);
  copy(in, out, outputs, lanes);
  Column<bool> left{}, finished{};
  int remaining = lanes;
  const auto leave = [&](int lane, bool surely) {
    for (int i = 0; i < outputs; ++i) widen(out[i], state[i], lane, !left[lane]);
    left[lane] = true;
    finished[lane] = surely;
    remaining -= static_cast<int>(surely);
  };
  const bool may_stop = !body[0].is(0);
  for (int step = 0; step < count && remaining > 0; ++step) {
    const IntervalColumn& stop = take_step(machine, step, lanes);
    for (int lane = 0; may_stop && lane < lanes; ++lane) {
      const bool never = stop.low[lane] == 0 && stop.high[lane] == 0 && stop.undefined[lane] == kNeverNan;
      if (!finished[lane] && !never) leave(lane, stop.low[lane] > 0 || stop.high[lane] < 0);
    }
    advance(machine, outputs, lanes);
  }
  for (int lane = 0; lane < lanes; ++lane) {
    if (!finished[lane]) leave(lane, true);
  }
}

double work_of(const Tape& tape) {
  auto total = static_cast<double>(tape.instructions.size());
  for (const Instruction& each : tape.instructions) {
    if (each.op != Op::kFunction) continue;
    const auto* inner = dynamic_cast<const Loop*>(tape.functions[each.in[1]].get());
    total += inner != nullptr ? inner->work_ : 32;
  }
  return total;
}

std::vector<Expr> loop(int steps, std::vector<Expr> stop_and_next, int first,
                       const std::vector<Expr>& initial) {
  if (stop_and_next.size() != initial.size() + 1) throw std::invalid_argument("a loop is malformed");
  std::vector<Expr> arguments = initial;
  std::vector<Expr> body = close_over(Listing(std::move(stop_and_next)), first, arguments);
  const Listing listing(body);
  if (steps != 0 && (!body[0].is(0) || listing.rows().size() * steps > kMostUnrolledNodes)) {
    return call(std::make_shared<Loop>(steps, std::move(body), static_cast<int>(arguments.size())),
                arguments);
  }
  arguments.insert(arguments.begin(), Expr());
  for (int step = 0; step < steps; ++step) {
    arguments[0] = step;
    const std::vector<Expr> next = listing.substitute(arguments);
    std::copy(next.begin() + 1, next.end(), arguments.begin() + 1);
  }
  return {arguments.begin() + 1, arguments.begin() + 1 + std::ssize(initial)};
}

}  // namespace shadecast::expr
