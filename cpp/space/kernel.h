// A kernel is one formula over numbers, vectors and matrices, applied to every row of broadcast arrays.
// It computes in double whatever the arrays hold, so a float32 result is rounded once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>

#include "base/rows.h"

namespace shadecast::space {

// The trailing shape of an operand: {0, 0} for a number, {0, n} for a vector, {m, n} for a matrix.
struct Shape {
  int rows, columns;

  constexpr int rank() const { return (rows > 0) + (columns > 0); }
  constexpr int size() const { return std::max(rows, 1) * std::max(columns, 1); }
};

// Kernels see a batch as one column per element of each operand. The pitch is not a power of two, so that the
// columns of a matrix do not compete for the same cache sets.
inline constexpr int kKernelBatch = 128;
inline constexpr int kPitch = kKernelBatch + 8;
inline constexpr int kMostLanes = 8;
inline constexpr int kMostColumns = 80;

struct Kernel {
  std::string_view name;
  std::span<const Shape> inputs, outputs;

  // So many leading inputs are settings, such as the matrix that moves the points. What follows from them
  // alone is worked out once if they are the same for the whole batch, and then only their first lanes are
  // read.
  int settings;
  void (*run)(const double* inputs, double* outputs, int count, bool same_settings);
};

// Thrown for a row that a formula cannot take.
struct BadRow : std::exception {
  BadRow(int which_input, const char* must, int64_t at) : input(which_input), requirement(must), row(at) {}
  const char* what() const noexcept override { return requirement; }

  int input;
  const char* requirement;  // continues "<input> must "
  int64_t row;
};

// Each family lists the same kernels in the same order whichever SIMD target is in use.
std::span<const Kernel> matrix_kernels();
std::span<const Kernel> point_kernels();

class KernelHandle {
 public:
  explicit KernelHandle(std::string_view name);
  const Kernel& get() const { return family_()[index_]; }

 private:
  std::span<const Kernel> (*family_)() = nullptr;
  size_t index_ = 0;
};

struct Operand {
  const Rows* rows;
  int64_t matrix_row_stride;  // bytes
};

// `operands` are the inputs and then the outputs, each with `count` rows.
void run_kernel(const Kernel& kernel, std::span<const Operand> operands, int64_t count);

}  // namespace shadecast::space
