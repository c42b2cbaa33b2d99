// A tree of boxes in space, each with a program's code pruned for it. It grows where it is used.
#pragma once

#include <atomic>
#include <optional>

#include "base/cached.h"
#include "expr/prune.h"
#include "expr/pruning/patch_kernel.h"

namespace shadecast::expr {

namespace codegen {
struct Bytecode;
}

// Inputs 0 to 2 are a point. Where a program is marched, input 3 is the tolerance.
struct Territory {
  // Around the detail. The tree reaches far beyond it, in ever larger cells.
  std::array<float, 3> centre{};
  float radius = 0;      // 0 if unknown
  bool bounded = false;  // all of the surface is within that radius

  // Set where the program is marched, to its Lipschitz bound. Its value need then be right only near the
  // surface, so a cell keeps only the parts that reach into it. Elsewhere the value has the right sign.
  std::optional<float> marched_slope{};
  bool opaque = false;  // the bound is known only of the whole formula, not of what is left after pruning
};

// Code, and the box of inputs for which it holds. The box overlaps its neighbours, so that nearby points
// share it.
struct Patch {
  static constexpr int kAxes = 4;

  std::array<float, kAxes> low, high;
  Code code;
  bool whole;  // the program's own code, which holds for any input at all

  // These concern marching.
  bool empty = false;                                           // no solid is in the box
  float limit = std::numeric_limits<float>::infinity();         // values are right while within this of zero
  float longest_step = std::numeric_limits<float>::infinity();  // that a value can vouch for
  float longest_stay = 0;               // of a ray in the box, before it must look again
  const PatchKernel* kernel = nullptr;  // for `code`, unless that is `whole`
};

class Cell {
 public:
  Cell() = default;
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;
  ~Cell();

  Patch patch{};

 private:
  friend class Cells;
  friend class FlatTreeBuilder;
  using Children = std::array<Cell, kBoxesAtOnce>;

  std::array<float, 3> corner_{}, size_{}, children_per_unit_{};
  std::array<int, 3> halvings_{};  // into children; there are four in all
  int64_t allowance_ = 0;          // instructions that its descendants may hold; 0 in a leaf
  int fruitless_ = 0;              // splits in a row, down to this cell, that shortened no child's code
  bool may_be_zero_ = true;        // the program's first result
  std::vector<Instruction> storage_;
  PatchKernel kernel_;  // for `storage_`
  mutable std::atomic<int> uses_ = 0;
  mutable std::atomic<Children*> children_ = nullptr;
};

// Threads may share it. Its cells depend on the program and the territory alone, not on the order of visits.
class Cells {
 public:
  // In instructions. Below this, finding a smaller cell costs more than shorter code would save.
  static constexpr size_t kShortPatch = 16;

  static inline std::atomic<bool> enabled = true;  // tests compare both ways

  // Null if the program is too short to gain.
  static std::shared_ptr<const Cells> worthwhile(const Program& program, const Territory& territory);
  Cells(const Program& program, const Territory& territory);

  const std::vector<int>& inputs_read() const { return inputs_read_; }
  const std::vector<int>& axes() const { return axes_; }  // those of them that patches bound

  bool is_marched() const { return territory_.marched_slope.has_value(); }

  Cached<codegen::Bytecode> bytecode;  // the flattened tree, for devices

  using Point = std::array<float, 3>;

  // Of the cells around a point, the one that serves a vector's lanes at the least cost each. served(patch)
  // counts those that the patch holds, and is 0 if it does not hold the point itself.
  template <class Served>
  [[gnu::always_inline]] const Patch& cheapest(const Program& program, const Point& point,
                                               Served served) const {
    constexpr size_t kGroupCost = 12;  // in instructions
    const Cell *cell = &outermost(point), *best = cell;
    size_t best_lanes = served(cell->patch);
    while ((cell = child(program, *cell, point)) != nullptr) {
      const size_t lanes = served(cell->patch);
      if (lanes == 0) break;
      if ((cell->patch.code.size() + kGroupCost) * best_lanes >
          (best->patch.code.size() + kGroupCost) * lanes)
        continue;
      best = cell;
      best_lanes = lanes;
    }
    count_use(*best);
    return best->patch;
  }

 private:
  friend class FlatTreeBuilder;

  static constexpr int kShells = 24;  // cubes around the centre, each 4 times as wide as the last

  const Cell& outermost(const Point& point) const;
  // Null in a leaf, and while an exact program has not used the cell enough to repay a split.
  const Cell* child(const Program& program, const Cell& cell, const Point& point) const;
  void count_use(const Cell& cell) const;
  void fill(Cell& cell, Pruner& pruner, int box, const Program& program) const;
  const Cell::Children* split(const Program& program, const Cell& cell) const;
  void plan_split(Cell& cell, int64_t allowance) const;

  Territory territory_;
  bool has_extent_;  // the territory's radius was given
  std::vector<int> inputs_read_, axes_;
  std::array<bool, 3> spans_{};  // whether the program depends on the axis
  std::array<Cell, kShells> shells_;
};

}  // namespace shadecast::expr
