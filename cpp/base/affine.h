// An affine map as plain numbers, for SIMD kernels, which are compiled once a target and so do without Eigen.
#pragma once

#include <array>

namespace shadecast {

struct PlainAffine {
  std::array<std::array<double, 4>, 3> rows;

  [[gnu::always_inline]] double direction(int axis, double x, double y, double z) const {
    return rows[axis][0] * x + rows[axis][1] * y + rows[axis][2] * z;
  }
  [[gnu::always_inline]] double point(int axis, double x, double y, double z) const {
    return direction(axis, x, y, z) + rows[axis][3];
  }
};

template <class Matrix>
PlainAffine plain(const Matrix& matrix) {
  PlainAffine result{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) result.rows[row][column] = matrix(row, column);
  }
  return result;
}

}  // namespace shadecast
