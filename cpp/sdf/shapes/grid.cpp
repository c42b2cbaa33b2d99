#include "sdf/shapes/grid.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/simd.h"
#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/shapes/grid.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;

#include "sdf/shapes/grid-inl.h"

void interpolate(const GridLayout& grid, const Column<float>* in, Column<float>& out, Column<float>* partials,
                 int count) {
  for (int i = 0; i < padded(count); i += kLanes) {
    const GridSample sample = interpolate_grid(make_record(grid), load3(in, i));
    store(sample.value, out, i);
    if (partials != nullptr) store3(sample.gradient, partials, i);
  }
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {
namespace {

// The interpolant is steepest at a corner of a cell, where its gradient is made of the three edges there.
double steepest(const Samples& grid) {
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.counts[axis] < 2 || grid.counts[axis] > (1 << 24) || !(grid.size[axis] > 0)) {
      throw std::invalid_argument(
          "a grid needs from 2 to 16,777,216 samples, and a positive size, along each axis");
    }
  }
  std::vector<double> squares(grid.counts[0]);
  parallel_for(grid.counts[0], 1, [&](int64_t x, int64_t) {
    const std::array per_cell{1 / grid.cell(0), 1 / grid.cell(1), 1 / grid.cell(2)};
    double most = 0;
    for (int y = 0; y < grid.counts[1]; ++y) {
      for (int z = 0; z < grid.counts[2]; ++z) {
        const std::array<int64_t, 3> at{x, y, z};
        const float* here = &grid.values[x * grid.stride(0) + y * grid.stride(1) + z];
        double square = 0;
        for (int axis = 0; axis < 3; ++axis) {
          const float before = here[at[axis] > 0 ? -grid.stride(axis) : 0];
          const float after = here[at[axis] + 1 < grid.counts[axis] ? grid.stride(axis) : 0];
          const double slope = std::max(std::abs(before - *here), std::abs(after - *here)) * per_cell[axis];
          square += slope * slope;
        }
        most = std::max(most, square);
      }
    }
    squares[x] = most;
  });
  return std::sqrt(std::ranges::max(squares));
}

}  // namespace

HWY_EXPORT(interpolate);

Grid::Grid(Samples samples) : Grid(steepest(samples), samples) {}

Grid::Grid(double slope, Samples& samples)
    : Lookup(3, 1, slope), samples_(std::move(samples)), slope_(slope) {}

GridLayout Grid::get_layout() const {
  GridLayout layout{samples_.values.data(), {}, {}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    layout.strides[axis] = samples_.stride(axis);
    layout.last_indices[axis] = static_cast<float>(samples_.counts[axis] - 1);
    layout.cells_per_unit[axis] = static_cast<float>(1 / samples_.cell(axis));
  }
  return layout;
}

void Grid::sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const {
  HWY_DYNAMIC_DISPATCH(interpolate)(get_layout(), in, out[0], partials, count);
}

}  // namespace shadecast::sdf
#endif
