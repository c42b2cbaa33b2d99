// Reading any element of an array from within a kernel.
#pragma once

#include <span>
#include <vector>

#include "base/rows.h"
#include "expr/precise.h"

namespace shadecast::compute {

// Takes one index for each leading axis and gives each channel. Indices are rounded down and clamped to the
// array; NaN counts as 0. It names its array only by number, so one tape serves any array in that place.
class Gather final : public expr::PreciseFunction {
 public:
  static constexpr int kMostAxes = 4;

  Gather(int array_number, int axes, int channels);

  void run(const Column<float>* in, Column<float>* out, int count) const override;
  void run(const Column<double>* in, Column<double>* out, int count) const override;
  void run(const expr::DualColumn* in, expr::DualColumn* out, int count) const override;
  void run(const expr::IntervalColumn* in, expr::IntervalColumn* out, int count) const override;

  // For the scalar targets: see gather_emitter.h.
  bool can_emit(expr::codegen::Target target) const override;
  std::string get_structure() const override;
  using Function::emit;
  EmittedValues emit(const expr::codegen::Address& record, const EmittedValues& in) const override;
  EmittedDuals emit(const expr::codegen::Address& record, const EmittedDuals& in) const override;

  const int number;
};

// An array's derivative along one axis is that of the straight line to the adjacent element that the index
// moves toward. `select` is `a ? b : c` for Real. An index that does not move gives 0, even beside an
// infinite element.
template <class Real, class Select>
Real compute_array_tangent(Real index_tangent, Real previous, Real current, Real next, const Select& select) {
  const Real zero = 0.0F;
  return select(index_tangent == zero, zero,
                index_tangent * select(index_tangent < zero, current - previous, next - current));
}

// An array that is not empty, with its axes as they are: not merged, nor broadcast.
struct Table {
  Rows rows;
  int channels;
};

// While one exists, every Gather on this thread reads from `tables`.
class TableScope {
 public:
  explicit TableScope(std::span<const Table> tables);
  ~TableScope();
  TableScope(const TableScope&) = delete;
  TableScope& operator=(const TableScope&) = delete;

 private:
  std::span<const Table> outer_;
};

}  // namespace shadecast::compute
