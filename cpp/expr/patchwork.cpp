// Runs a batch as groups of vectors, each on the code of one cell.
#include <cmath>
#include <utility>

#include "base/simd.h"
#include "expr/cells.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/patchwork.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::expr::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

// Some lanes of the vector that starts at `lane`.
struct Lanes {
  Mask mask;
  int lane;
};

// Vectors in which some lane is selected.
struct Selection {
  std::array<Lanes, kBatch / kLanes + 1> vectors;
  size_t count = 0;

  HWY_INLINE void add(Mask mask, int lane) {
    vectors[count] = {mask, lane};
    count += hn::AllFalse(kFloats, mask) ? 0 : 1;
  }
};

template <class Register>
class Patchwork {
 public:
  Patchwork(const Program& program, Register* registers, Register* scratch)
      : program_(program), cells_(*program.cells), registers_(registers), scratch_(scratch) {}

  void run(int count, const Column<float>* idle) {
    Selection pending;
    for (int lane = 0; lane < count; lane += kLanes) {
      const Mask wanted = hn::FirstN(kFloats, count - lane);
      pending.add(idle == nullptr ? wanted : hn::And(wanted, load(*idle, lane) == all(0)), lane);
    }
    while (pending.count > 0) {
      const Patch& patch = choose(pending.vectors[0]);
      Selection group;
      for (const auto [mask, lane] : std::span(pending.vectors.data(), std::exchange(pending.count, 0))) {
        const Mask inside = hn::And(mask, holds(patch, lane));
        group.add(inside, lane);
        pending.add(hn::AndNot(inside, mask), lane);
      }
      run_group(patch, {group.vectors.data(), group.count});
      if constexpr (kGradients) retry_beyond_limit(patch, group, pending);
    }
  }

 private:
  static constexpr bool kRanges = std::is_same_v<Register, IntervalColumn>;
  static constexpr bool kGradients = std::is_same_v<Register, DualColumn>;
  static constexpr int kColumns = sizeof(Register) / (kBatch * sizeof(float));

  // Every kind of register is a few columns, and the first is the value or its lower bound.
  static Column<float>& column(Register& whole, int index) {
    return reinterpret_cast<Column<float>*>(&whole)[index];
  }

  HWY_INLINE Mask holds(const Patch& patch, int lane) const {
    Mask inside = hn::FirstN(kFloats, kLanes);
    if (patch.whole) return inside;
    for (const int axis : cells_.axes()) {
      Register& input = registers_[axis];
      inside = hn::And(inside, hn::And(load(column(input, 0), lane) >= all(patch.low[axis]),
                                       load(column(input, kRanges), lane) <= all(patch.high[axis])));
    }
    return inside;
  }

  const Patch& choose(const Lanes& lanes) const {
    const auto first = hn::FindFirstTrue(kFloats, lanes.mask);
    Cells::Point point{};
    for (const int axis : cells_.axes()) {
      if (axis < 3) point[axis] = column(registers_[axis], 0)[lanes.lane + first];
    }
    return cells_.cheapest(program_, point, [&](const Patch& patch) HWY_ATTR {
      const Mask inside = hn::And(lanes.mask, holds(patch, lanes.lane));
      const bool suits =
          hn::FindFirstTrue(kFloats, inside) == first && (!kGradients || patch.limit > least_limit_);
      return suits ? hn::CountTrue(kFloats, inside) : 0;
    });
  }

  // A value beyond the patch's limit may not be the program's, so its lane goes to a larger cell.
  void retry_beyond_limit(const Patch& patch, const Selection& group, Selection& pending) {
    if (std::isinf(patch.limit)) return;
    for (const auto& [mask, lane] : std::span(group.vectors.data(), group.count)) {
      const Floats value = load(column(registers_[program_.tape->outputs[0]], 0), lane);
      const Mask beyond = hn::And(mask, hn::Abs(value) >= all(patch.limit));
      if (hn::AllFalse(kFloats, beyond)) continue;
      least_limit_ = 2 * patch.limit;
      size_t same = 0;
      while (same < pending.count && pending.vectors[same].lane != lane) ++same;
      if (same == pending.count) pending.add(beyond, lane);
      pending.vectors[same].mask = hn::Or(pending.vectors[same].mask, beyond);
    }
  }

  void run_group(const Patch& patch, std::span<const Lanes> group) {
    const int count = static_cast<int>(group.size()) * kLanes;
    for (const int input : cells_.inputs_read()) {
      for (int index = 0; index < kColumns; ++index) {
        const Column<float>& from = column(registers_[input], index);
        for (int i = 0; i < count; i += kLanes)
          store(load(from, group[i / kLanes].lane), column(scratch_[input], index), i);
      }
    }
    run_code(patch.code, scratch_, program_, count);
    for (const uint32_t output : program_.tape->outputs) {
      for (int index = 0; index < kColumns; ++index) {
        Column<float>& to = column(registers_[output], index);
        for (int i = 0; i < count; i += kLanes) {
          const auto& [mask, lane] = group[i / kLanes];
          const Floats value = load(column(scratch_[output], index), i);
          store(hn::IfThenElse(mask, value, load(to, lane)), to, lane);
        }
      }
    }
  }

  const Program& program_;
  const Cells& cells_;
  Register *registers_, *scratch_;
  float least_limit_ = 0;
};

}  // namespace

void patch_values(const Program& program, Column<float>* registers, Column<float>* scratch, int count,
                  const Column<float>* idle) {
  Patchwork(program, registers, scratch).run(count, idle);
}
void patch_duals(const Program& program, DualColumn* registers, DualColumn* scratch, int count,
                 const Column<float>* idle) {
  Patchwork(program, registers, scratch).run(count, idle);
}
void patch_intervals(const Program& program, IntervalColumn* registers, IntervalColumn* scratch, int count,
                     const Column<float>* idle) {
  Patchwork(program, registers, scratch).run(count, idle);
}

}  // namespace shadecast::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::expr {

HWY_EXPORT(patch_values);
HWY_EXPORT(patch_duals);
HWY_EXPORT(patch_intervals);

void run_by_cells(const Program& program, Column<float>* registers, Column<float>* scratch, int count,
                  const Column<float>* idle) {
  HWY_DYNAMIC_DISPATCH(patch_values)(program, registers, scratch, count, idle);
}
void run_by_cells(const Program& program, DualColumn* registers, DualColumn* scratch, int count,
                  const Column<float>* idle) {
  HWY_DYNAMIC_DISPATCH(patch_duals)(program, registers, scratch, count, idle);
}
void run_by_cells(const Program& program, IntervalColumn* registers, IntervalColumn* scratch, int count,
                  const Column<float>* idle) {
  HWY_DYNAMIC_DISPATCH(patch_intervals)(program, registers, scratch, count, idle);
}

}  // namespace shadecast::expr
#endif
