#include "expr/cells.h"

#include <algorithm>
#include <cmath>

namespace shadecast::expr {
namespace {

constexpr size_t kShortProgram = 128;  // instructions
constexpr int64_t kCellCost = sizeof(Cell) / sizeof(Instruction);

constexpr int kUsesPerSplit = 16;        // about what a split costs
constexpr float kOverlap = 0.25F;        // of a cell's side, on either side
constexpr float kMostTolerance = 0.25F;  // of its longest side. Coarser rays stay in coarser cells.

constexpr float kLimit = 0.03F;  // of that side too: how near the surface a marched value stays right

// A ray takes many steps in a cell, but a point is evaluated once, so its look-up weighs more.
size_t short_patch(const Territory& territory) {
  return Cells::kShortPatch * (territory.marched_slope ? 1 : 4);
}

float longest(const std::array<float, 3>& size) { return std::max({size[0], size[1], size[2]}); }

}  // namespace

Cell::~Cell() { delete children_.load(); }

std::shared_ptr<const Cells> Cells::worthwhile(const Program& program, const Territory& territory) {
  const std::vector<Instruction>& code = program.tape->instructions;
  const auto chooses = [](const Instruction& each) {
    return is_ordering(each.op) || each.op == Op::kSelect || each.op == Op::kSmoothMin ||
           each.op == Op::kSmoothMax;
  };
  if (!enabled || code.size() <= kShortProgram || std::ranges::none_of(code, chooses)) return nullptr;
  return std::make_shared<Cells>(program, territory);
}

Cells::Cells(const Program& program, const Territory& territory)
    : territory_(territory), has_extent_(std::isnormal(territory.radius)) {
  const Tape& tape = *program.tape;
  std::vector<bool> read(tape.register_count);
  for (const Instruction& each : tape.instructions) {
    for (int i = 0; i < arity(each.op); ++i) {
      if (!each.is_uniform(i)) read[each.in[i]] = true;
    }
  }
  for (int input = 0; input < static_cast<int>(tape.inputs); ++input) {
    if (!read[input]) continue;
    inputs_read_.push_back(input);
    if (input < (territory.marched_slope ? Patch::kAxes : 3)) axes_.push_back(input);
    if (input < 3) spans_[input] = true;
  }
  if (!has_extent_) territory_.radius = 0x1p-10F;
  float radius = territory_.radius;
  for (Cell& shell : shells_) {
    shell.patch = {{}, {}, tape.instructions, true};
    for (int axis = 0; axis < 3; ++axis) {
      shell.corner_[axis] = territory.centre[axis] - radius;
      shell.size_[axis] = spans_[axis] ? 2 * radius : 0;
    }
    plan_split(shell, (int64_t{1} << 23) + 128 * std::ssize(tape.instructions));
    radius *= 4;
  }
}

void Cells::plan_split(Cell& cell, int64_t allowance) const {
  float furthest = 0;
  for (int axis = 0; axis < 3; ++axis)
    furthest = std::max(furthest, spans_[axis] * std::abs(cell.corner_[axis]));
  const bool resolvable = longest(cell.size_) > 1e-5F * furthest + 1e-20F && longest(cell.size_) < 1e30F;
  const Code code = cell.patch.code;
  const bool affordable = allowance > 4 * std::ssize(code) + kBoxesAtOnce * kCellCost;
  if (!resolvable || !affordable || code.size() <= short_patch(territory_) || cell.fruitless_ >= 2) return;
  cell.allowance_ = allowance;
  std::array<float, 3> size = cell.size_;
  for (int children = 1; children < kBoxesAtOnce; children *= 2) {
    const auto axis = std::ranges::max_element(size) - size.begin();
    size[axis] /= 2;
    ++cell.halvings_[axis];
    cell.children_per_unit_[axis] = 1 / size[axis];
  }
}

const Cell& Cells::outermost(const Point& point) const {
  float offset = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (spans_[axis]) offset = std::max(offset, std::abs(point[axis] - territory_.centre[axis]));
  }
  int shell = 0;
  while (shell + 1 < kShells && territory_.radius * static_cast<float>(int64_t{1} << 2 * shell) < offset)
    ++shell;
  return shells_[shell];
}

void Cells::count_use(const Cell& cell) const {
  if (cell.allowance_ > 0 && cell.uses_.load(std::memory_order_relaxed) < kUsesPerSplit)
    cell.uses_.fetch_add(1, std::memory_order_relaxed);
}

const Cell* Cells::child(const Program& program, const Cell& cell, const Point& point) const {
  const Cell::Children* children = cell.children_.load(std::memory_order_acquire);
  if (children == nullptr) {
    // A marcher's steps depend on the cells, so for one they may not depend on what other threads have done.
    const bool due = territory_.marched_slope || cell.uses_.load(std::memory_order_relaxed) >= kUsesPerSplit;
    if (cell.allowance_ == 0 || !due) return nullptr;
    children = split(program, cell);
  }
  int index = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int across = 1 << cell.halvings_[axis];
    const float place = (point[axis] - cell.corner_[axis]) * cell.children_per_unit_[axis];
    index =
        index * across + (place > 0 ? static_cast<int>(std::min(place, static_cast<float>(across - 1))) : 0);
  }
  return &(*children)[index];
}

void Cells::fill(Cell& cell, Pruner& pruner, int box, const Program& program) const {
  Patch& patch = cell.patch;
  const Bounds value = pruner.first_result(box);
  const float side = longest(cell.size_);
  cell.may_be_zero_ = value.low <= 0 && value.high >= 0;
  bool settled = false;
  if (const std::optional<float> slope = territory_.marched_slope) {
    const bool distance = std::isfinite(*slope), cautious = distance && territory_.opaque;
    settled = !value.maybe_nan && (value.low > 0 || value.high < 0);
    patch.empty = settled && value.low > 0;
    patch.limit =
        settled ? 0 : (cautious ? 0.5F : kLimit) * (distance ? *slope * side : value.high - value.low);
    if (cautious && !settled) patch.longest_step = 0.5F * side;
    patch.longest_stay = 2 * side;
  }
  cell.storage_ =
      settled ? std::vector{constant_instruction(patch.empty ? 1e20F : -1e20F, program.tape->outputs[0])}
              : pruner.pruned(box, patch.limit);
  patch.code = cell.storage_;
  patch.kernel = &cell.kernel_;
}

const Cell::Children* Cells::split(const Program& program, const Cell& cell) const {
  auto children = std::make_unique<Cell::Children>();
  std::array<std::array<Bounds, kBoxesAtOnce>, Patch::kAxes> boxes;
  for (int index = 0; index < kBoxesAtOnce; ++index) {
    Cell& each = (*children)[index];
    for (int axis = 2, rest = index; axis >= 0; rest >>= cell.halvings_[axis--]) {
      const int across = 1 << cell.halvings_[axis];
      const float side = each.size_[axis] = cell.size_[axis] / static_cast<float>(across);
      each.corner_[axis] = cell.corner_[axis] + side * static_cast<float>(rest % across);
      each.patch.low[axis] = spans_[axis] ? each.corner_[axis] - side * kOverlap : -1e18F;
      each.patch.high[axis] = spans_[axis] ? each.corner_[axis] + side * (1 + kOverlap) : 1e18F;
    }
    each.patch.high[3] = kMostTolerance * longest(each.size_);
    for (const int axis : axes_) {
      if (!cell.patch
               .whole) {  // rounding must not take a child outside the box that its parent's code holds for
        each.patch.low[axis] = std::max(each.patch.low[axis], cell.patch.low[axis]);
        each.patch.high[axis] = std::min(each.patch.high[axis], cell.patch.high[axis]);
      }
      boxes[axis][index] = {each.patch.low[axis], each.patch.high[axis], false};
    }
  }

  Pruner pruner(program, cell.patch.code, boxes);
  int64_t left = cell.allowance_ - kBoxesAtOnce * kCellCost, splittable = 0;
  bool fruitful = false;
  for (int index = 0; index < kBoxesAtOnce; ++index) {
    Cell& each = (*children)[index];
    fill(each, pruner, index, program);
    each.patch.limit = std::min(each.patch.limit, cell.patch.limit);
    if (4 * each.storage_.size() > 3 * cell.patch.code.size()) {
      each.patch = cell.patch;
      each.storage_ = std::vector<Instruction>();
    } else {
      fruitful = true;
    }
    left -= std::ssize(each.storage_);
    if (each.patch.code.size() > short_patch(territory_)) splittable += std::ssize(each.patch.code);
  }
  for (Cell& each : *children) {
    each.fruitless_ = fruitful ? 0 : cell.fruitless_ + 1;
    plan_split(each, left / std::max<int64_t>(splittable, 1) * std::ssize(each.patch.code));
  }

  Cell::Children* existing = nullptr;
  if (!cell.children_.compare_exchange_strong(existing, children.get(), std::memory_order_acq_rel))
    return existing;
  return children.release();
}

}  // namespace shadecast::expr
