#include "expr/prune.h"

#include <algorithm>
#include <cmath>

#include "expr/function.h"
#include "expr/interpreter.h"

namespace shadecast::expr {
namespace {

// In widths. Each blend lets the one before it matter from one width further off, but at least halves its
// effect. With intervals alone, that would run along a whole chain of blends.
constexpr float kChainReach = 3;

float order(Op op, float a, float b, float c) {
  switch (op) {
    case Op::kMin: return std::min(a, b);
    case Op::kMax: return std::max(a, b);
    case Op::kMin3: return std::min({a, b, c});
    case Op::kMax3: return std::max({a, b, c});
    case Op::kMinMax: return std::max(std::min(a, b), c);
    case Op::kMaxMin: return std::min(std::max(a, b), c);
    default: return std::max(std::min(a, b), std::min(std::max(a, b), c));
  }
}

}  // namespace

Pruner::Pruner(const Program& program, Code code, std::span<const std::array<Bounds, kBoxesAtOnce>> inputs)
    : program_(program),
      tape_(*program.tape),
      code_(code),
      rows_(new Row[tape_.inputs + code.size()]),
      needs_(tape_.inputs + code.size()) {
  Machine<IntervalColumn> machine(program);
  IntervalColumn* registers = machine.inputs();
  std::vector<uint32_t> writer(tape_.register_count);
  for (uint32_t input = 0; input < tape_.inputs; ++input) {
    for (int box = 0; box < kBoxesAtOnce; ++box) {
      const Bounds given = input < inputs.size() ? inputs[input][box] : Bounds{};
      registers[input].low[box] = given.low;
      registers[input].high[box] = given.high;
      registers[input].undefined[box] = given.maybe_nan ? kSometimesNan : kNeverNan;
    }
    record(writer[input] = input, registers[input]);
  }
  for (uint32_t i = 0; i < code.size(); ++i) {
    const Instruction& each = code[i];
    const uint32_t row = tape_.inputs + i;
    if (i % 4096 == 4095) checkpoint();
    execute(code.subspan(i, 1), registers, program, kBoxesAtOnce);
    record(row, registers[each.out]);
    for (int operand = 0; operand < arity(each.op); ++operand)
      rows_[row].sources[operand] = each.is_uniform(operand) ? 0 : writer[each.in[operand]];
    std::fill_n(&writer[each.out], each.op == Op::kFunction ? tape_.functions[each.in[1]]->outputs : 1, row);
  }
  std::vector<bool> is_output(tape_.register_count);
  for (const uint32_t output : tape_.outputs) {
    output_rows_.push_back(writer[output]);
    is_output[output] = true;
  }
  // Pruned code has fewer values alive than it has instructions, and it keeps to the lowest registers.
  for (uint32_t each = tape_.fixed_registers;
       each < tape_.register_count && spare_registers_.size() < code.size(); ++each) {
    if (!is_output[each]) spare_registers_.push_back(each);
  }
  std::ranges::reverse(spare_registers_);
}

void Pruner::record(uint32_t row, const IntervalColumn& range) {
#pragma omp simd
  for (int box = 0; box < kBoxesAtOnce; ++box) {
    rows_[row].low[box] = range.low[box];
    rows_[row].high[box] = range.high[box];
    rows_[row].maybe_nan[box] = range.undefined[box] != kNeverNan;
  }
}

// Works backwards, so a register is taken at a value's last use and given back where the value is made.
std::vector<Instruction> Pruner::pruned(int box, float limit) {
  exact_ = std::isinf(limit);
  kept_.clear();
  free_registers_ = spare_registers_;
  for (size_t i = 0; i < output_rows_.size(); ++i)
    needs_[output_rows_[i]] = {{-limit, limit}, tape_.outputs[i]};
  for (auto row = static_cast<uint32_t>(needs_.size()); row-- > tape_.inputs;) {
    if (needs_[row].place != Need::kNone) keep(row, std::exchange(needs_[row], {}), box);
  }
  return {kept_.rbegin(), kept_.rend()};
}

void Pruner::keep(uint32_t row, Need need, int box) {
  const Instruction& old = code_[row - tape_.inputs];
  if (old.op == Op::kFunction) {
    for (int i = 1; i <= tape_.functions[old.in[1]]->inputs; ++i) needs_[row - i] = {{}, (&old)[-i].out};
    return kept_.push_back(old);
  }
  if (need.place >= tape_.fixed_registers) free_registers_.push_back(need.place);
  const Bounds result = bounds(row, box);
  const bool settled = result.low > need.window.ceiling || result.high < need.window.floor ||
                       (result.low == result.high && std::signbit(result.low) == std::signbit(result.high));
  if (old.op == Op::kConstant || (settled && !result.maybe_nan)) {
    const float value = old.op == Op::kConstant ? std::bit_cast<float>(old.in[0]) : result.low;
    return kept_.push_back(constant_instruction(value, need.place));
  }

  if (std::optional<Instruction> fused = about_point(row)) {
    fused->out = need.place;
    return kept_.push_back(*fused);
  }

  Operands operands;
  for (int i = 0; i < arity(old.op); ++i) {
    if (!old.is_uniform(i)) {
      operands[i] = bounds(rows_[row].sources[i], box);
    } else if (const float value = program_.uniforms[old.in[i]]; !std::isnan(value)) {
      operands[i] = {value, value, false};
    }
  }
  Reduced reduced = reduce(old.op, operands, before_finish(old, need.window));
  // Only a copy has a kernel for operands that are all uniform.
  if (arity(reduced.op) == 2 && old.is_uniform(reduced.from[0]) && old.is_uniform(reduced.from[1]))
    reduced = {old.op};

  Instruction next{reduced.op, 0, old.finished, old.absolute, need.place, {}, old.finish};
  for (int i = 0; i < arity(next.op); ++i) {
    const int from = reduced.from[i];
    const uint32_t source = rows_[row].sources[from];
    next.in[i] = old.in[from];
    if (old.is_uniform(from)) {
      next.uniform_mask |= 1 << i;
    } else if (next.in[i] >= tape_.fixed_registers) {
      next.in[i] = require(source, reduced.windows[i]);
    } else if (next.in[i] >= tape_.inputs) {
      needs_[source].place = 0;  // a native function's result, which has its own place
    }
  }
  const bool does_nothing =
      next.op == Op::kCopy && !next.finished && !next.is_uniform(0) && next.in[0] == next.out;
  if (!does_nothing) kept_.push_back(next);
}

std::optional<Instruction> Pruner::about_point(uint32_t row) const {
  Instruction length = code_[row - tape_.inputs];
  if (length.op != Op::kLength3 || length.uniform_mask != 0 || tape_.inputs < 3) return std::nullopt;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    if (length.in[axis] < tape_.fixed_registers) return std::nullopt;
    const Instruction& shift = code_[rows_[row].sources[axis] - tape_.inputs];
    const bool only_adds = shift.finished && !shift.absolute && program_.uniforms[shift.finish + 1] == 1;
    if (shift.op != Op::kCopy || !only_adds || shift.is_uniform(0) || shift.in[0] != axis)
      return std::nullopt;
    length.in[axis] = shift.finish;
  }
  length.uniform_mask = kAboutPoint;
  return length;
}

uint32_t Pruner::require(uint32_t row, Window window) {
  Need& need = needs_[row];
  if (need.place == Need::kNone) {
    need = {window, free_registers_.back()};
    free_registers_.pop_back();
  } else {
    need.window = {std::min(need.window.floor, window.floor), std::max(need.window.ceiling, window.ceiling)};
  }
  return need.place;
}

Pruner::Window Pruner::before_finish(const Instruction& instruction, Window window) const {
  if (!instruction.finished) return window;
  if (instruction.absolute) window = {-std::abs(window.ceiling), std::abs(window.ceiling)};
  const float addend = program_.uniforms[instruction.finish],
              factor = program_.uniforms[instruction.finish + 1];
  const float a = (factor < 0 ? window.ceiling : window.floor) / factor,
              b = (factor < 0 ? window.floor : window.ceiling) / factor;
  const auto rounding = [&](float edge) { return 1e-6F * (std::abs(edge) + std::abs(addend)) + 1e-30F; };
  const Window undone{a - addend - rounding(a), b - addend + rounding(b)};
  return undone.floor <= undone.ceiling && std::isnormal(factor) ? undone : Window{};
}

Pruner::Reduced Pruner::reduce(Op op, const Operands& operands, Window window) const {
  const Bounds& test = operands[0];
  switch (op) {
    case Op::kCopy: return {op, {0}, {window}};
    case Op::kSelect:
      if (test.low > 0 || test.high < 0) return {Op::kCopy, {1}, {window}};
      if (test.low == test.high && !test.maybe_nan) return {Op::kCopy, {2}, {window}};
      return {op, {0, 1, 2}, {Window{}, window, window}};
    case Op::kSmoothMin:
    case Op::kSmoothMax: return reduce_blend(op, operands, window);
    default: return is_ordering(op) ? reduce_ordering(op, operands, window) : Reduced{op};
  }
}

// Minima and maxima commute with clamping. So an operand that lies above or below all the results that matter
// acts as a 1 or a 0 would, and trying 0 and 1 for the others shows what is left of the operation.
Pruner::Reduced Pruner::reduce_ordering(Op op, const Operands& operands, Window window) {
  const auto& [a, b, c] = operands;
  const Window live{std::max(window.floor, order(op, a.low, b.low, c.low)),
                    std::min(window.ceiling, order(op, a.high, b.high, c.high))};
  if (live.floor > live.ceiling) return {op};
  Reduced result{op, {}, {live, live, live}};
  std::array<float, 3> trial{};
  int open = 0;
  for (int i = 0; i < arity(op); ++i) {
    trial[i] = operands[i].low > live.ceiling ? 1 : 0;
    if (operands[i].maybe_nan || (trial[i] == 0 && operands[i].high >= live.floor)) result.from[open++] = i;
  }
  if (open == arity(op)) return result;
  result.op = Op::kCopy;
  if (open == 1) return result;

  const auto follows = [&](int one, int zero) {
    trial[result.from[one]] = 1;
    trial[result.from[zero]] = 0;
    return order(op, trial[0], trial[1], trial[2]) == 1;
  };
  const bool first = follows(0, 1), second = follows(1, 0);
  if (first == second) result.op = first ? Op::kMax : Op::kMin;
  if (!first && second) std::swap(result.from[0], result.from[1]);
  return first != second && operands[result.from[1]].maybe_nan ? Reduced{op} : result;
}

// Operands further apart than the blend is wide do not blend.
Pruner::Reduced Pruner::reduce_blend(Op op, const Operands& operands, Window window) const {
  const Bounds& width = operands[2];
  if (width.maybe_nan || width.low <= 0) return {op};
  // A smooth maximum is a smooth minimum upside down.
  const auto upright = [&](Window w) { return op == Op::kSmoothMin ? w : Window{-w.ceiling, -w.floor}; };
  const Window wanted = upright(window);
  const float chain_width = op == Op::kSmoothMin ? width.high : -width.high;
  Reduced result{op};
  for (int i = 0; i < 2; ++i) {
    const Window own = upright({operands[i].low, operands[i].high}),
                 other = upright({operands[1 - i].low, operands[1 - i].high});
    const float rival = std::min(wanted.ceiling, other.ceiling);
    // A blend of operands that are x and y above the ceiling is above it if sqrt(x) + sqrt(y) > sqrt(width).
    const float lead = std::clamp(other.floor - wanted.ceiling, 0.0F, width.high);
    const float rest = std::sqrt(width.high) - std::sqrt(lead);
    float reach = rival + kChainReach * width.high;
    if (window.chain_width == chain_width && width.low == width.high)
      reach = std::min(reach, window.chain_reach);
    const float raised = rival + rest * rest + 1e-6F * (std::abs(rival) + width.high);
    const float ceiling = exact_ ? raised : std::min(raised, reach);
    if (own.floor > ceiling && !operands[i].maybe_nan) return {Op::kCopy, {1 - i}, {window}};
    result.windows[i] = upright({wanted.floor, ceiling});
    result.windows[i].chain_width = chain_width;
    result.windows[i].chain_reach = reach;
  }
  return result;
}

}  // namespace shadecast::expr
