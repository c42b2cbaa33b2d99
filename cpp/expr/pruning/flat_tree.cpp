#include "expr/pruning/flat_tree.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "base/threads.h"

namespace shadecast::expr {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// In instructions: those that splits run through the pruner, and those that the new cells keep.
constexpr int64_t kWorkBudget = 1 << 19, kStorageBudget = 3 << 18, kBudgetPerInstruction = 48;
constexpr int64_t kSplitWork = 48, kSplitStorage = kBoxesAtOnce * sizeof(FlatNode) / sizeof(Instruction);
constexpr size_t kSplitsPerRound = 64;

// A cell that can be split. Those of a lower `rank` are visited more often, so they go first.
struct Candidate {
  int rank;
  size_t code_size;
  int32_t node, shell;
  const Cell* cell;

  bool operator<(const Candidate& other) const {
    return std::tuple(other.rank, code_size, other.node) < std::tuple(rank, other.code_size, node);
  }
};

}  // namespace

class FlatTreeBuilder {
 public:
  explicit FlatTreeBuilder(const Program& program) : program_(program), cells_(*program.cells) {}

  FlatTree build() {
    const Territory& territory = cells_.territory_;
    tree_.shells = {territory.centre, {}, territory.radius, count_shells()};
    std::ranges::copy(cells_.spans_, tree_.shells.axis_weights.begin());
    // Without a known extent, any shell may hold the surface.
    for (int shell = 0; shell < tree_.shells.count; ++shell)
      add_node(cells_.shells_[shell], -1, shell, cells_.has_extent_ ? shell : 0);
    const int64_t extra_budget = kBudgetPerInstruction * std::ssize(program_.tape->instructions);
    while (!candidates_.empty() && work_ < kWorkBudget + extra_budget &&
           storage_ < kStorageBudget + extra_budget)
      split_next_round();
    return std::move(tree_);
  }

 private:
  // Shells are useless from the second in a row whose split shortens no code.
  int count_shells() const {
    if (cells_.territory_.bounded) return 1;
    int count = 0;
    for (int fruitless = 0; count < Cells::kShells && fruitless < 2; ++count) {
      const Cell& shell = cells_.shells_[count];
      fruitless = shell.allowance_ > 0 && get_children(shell).front().fruitless_ == 0 ? 0 : fruitless + 1;
    }
    return count;
  }

  const Cell::Children& get_children(const Cell& cell) const {
    const Cell::Children* children = cell.children_.load(std::memory_order_acquire);
    return children != nullptr ? *children : *cells_.split(program_, cell);
  }

  // Points there are looked up in a smaller shell.
  bool is_inside_previous_shell(const Cell& cell, int shell) const {
    if (shell == 0) return false;
    const Cell& inner = cells_.shells_[shell - 1];
    for (int axis = 0; axis < 3; ++axis) {
      const float margin = 1e-3F * cell.size_[axis], offset = cell.corner_[axis] - inner.corner_[axis];
      if (cells_.spans_[axis] && (offset < -margin || offset + cell.size_[axis] > inner.size_[axis] + margin))
        return false;
    }
    return true;
  }

  void add_node(const Cell& cell, int32_t parent, int32_t shell, int rank) {
    const Patch& patch = cell.patch;
    FlatNode node{.corner = cell.corner_,
                  .first_child = 0,
                  .children_per_unit = cell.children_per_unit_,
                  .halvings = cell.halvings_[0] | cell.halvings_[1] << 8 | cell.halvings_[2] << 16,
                  .low = {-kInfinity, -kInfinity, -kInfinity},
                  .max_tolerance = kInfinity,
                  .high = {kInfinity, kInfinity, kInfinity},
                  .longest_stay = patch.longest_stay,
                  .code_begin = 0,
                  .code_end = 0,
                  .longest_step = patch.longest_step,
                  .limit = patch.limit,
                  .parent = patch.whole ? -1 : parent,
                  .is_empty = patch.empty ? 1 : 0};
    if (!patch.whole) {
      std::copy_n(patch.low.begin(), 3, node.low.begin());
      std::copy_n(patch.high.begin(), 3, node.high.begin());
      node.max_tolerance = patch.high[3];
    }
    if (cell.allowance_ > 0 && !is_inside_previous_shell(cell, shell))
      candidates_.push({rank, patch.code.size(), static_cast<int32_t>(tree_.nodes.size()), shell, &cell});
    tree_.nodes.push_back(node);
    tree_.codes.push_back(patch.code);
  }

  void split_next_round() {
    std::vector<Candidate> round;
    const int rank = candidates_.top().rank;
    for (; !candidates_.empty() && candidates_.top().rank == rank && round.size() < kSplitsPerRound;
         candidates_.pop())
      round.push_back(candidates_.top());
    parallel_for(std::ssize(round), 1, [&](int64_t index, int64_t) { get_children(*round[index].cell); });
    for (const Candidate& parent : round) {
      work_ += kSplitWork + static_cast<int64_t>(parent.code_size);
      storage_ += kSplitStorage;
      tree_.nodes[parent.node].first_child = static_cast<int32_t>(tree_.nodes.size());
      for (const Cell& child : get_children(*parent.cell)) {
        storage_ += std::ssize(child.storage_);
        // A field is mostly evaluated near its surface.
        add_node(child, parent.node, parent.shell,
                 rank + (cells_.has_extent_ && !child.may_be_zero_ ? 4 : 2));
      }
    }
  }

  const Program& program_;
  const Cells& cells_;
  FlatTree tree_{};
  std::priority_queue<Candidate> candidates_;
  int64_t work_ = 0, storage_ = 0;
};

FlatTree build_flat_tree(const Program& program) { return FlatTreeBuilder(program).build(); }

}  // namespace shadecast::expr
