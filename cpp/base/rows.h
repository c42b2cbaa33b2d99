// Reading and writing an array of any layout, as NumPy hands it over, without copying it whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/batch.h"

namespace shadecast {

// A borrowed float or double array, seen as a sequence of rows in C order. Strides are in bytes.
struct Rows {
  struct Axis {
    int64_t size;
    int64_t stride;  // 0 where the axis is broadcast
  };

  const std::byte* data = nullptr;
  bool is_double = false;
  std::vector<Axis> axes;  // the leading axes, outermost first
  int64_t component_stride = 0;

  // Copies rows [first, first + count) into one column per component, padded with copies of the last row.
  template <class T>
  void read(int64_t first, int count, Column<T>* columns, int components) const {
    read(first, count, components, columns->data(), kBatch);
    for (int c = 0; c < components; ++c) {
      std::fill_n(columns[c].begin() + count, padded(count) - count, columns[c][count - 1]);
    }
  }

  // The same without padding, for columns that start `pitch` elements apart. `offset` bytes are added to
  // every address, which picks one row of each matrix in a stack.
  void read(int64_t first, int count, int components, float* columns, int pitch, int64_t offset = 0) const;
  void read(int64_t first, int count, int components, double* columns, int pitch, int64_t offset = 0) const;

  // The reverse of read. Whoever made the Rows must know that the array is writable.
  void write(int64_t first, int count, int components, const float* columns, int pitch,
             int64_t offset = 0) const;
  void write(int64_t first, int count, int components, const double* columns, int pitch,
             int64_t offset = 0) const;

  Axis inner_axis() const { return axes.empty() ? Axis{1, 0} : axes.back(); }

  // Calls visit(address, rows already visited, length) for each stretch of rows along the inner axis.
  template <class Visit>
  void for_each_run(int64_t first, int count, const Visit& visit) const {
    if (axes.size() <= 1) return visit(data + first * inner_axis().stride, 0, count);
    const int64_t size = axes.back().size;
    for (int done = 0; done < count;) {
      const int run = static_cast<int>(std::min<int64_t>(count - done, size - (first + done) % size));
      visit(row(first + done), done, run);
      done += run;
    }
  }

  const std::byte* row(int64_t index) const {
    const std::byte* address = data;
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      address += index % axis->size * axis->stride;
      index /= axis->size;
    }
    return address;
  }
};

}  // namespace shadecast
