#include "space/kernel.h"

#include <stdexcept>
#include <string>

#include "base/threads.h"

namespace shadecast::space {
namespace {

// Long enough that two threads seldom wait for the same fresh huge page of a new output.
constexpr int64_t kPiece = 256 * kKernelBatch;

void read(const Operand& operand, Shape shape, int64_t first, int count, double* columns) {
  const int width = std::max(shape.columns, 1);
  for (int row = 0; row * width < shape.size(); ++row) {
    operand.rows->read(first, count, width, columns + row * width * kPitch, kPitch,
                       row * operand.matrix_row_stride);
  }
  // Spare lanes repeat the last row, so that they pass the checks that it passes.
  if (count % kMostLanes == 0) return;
  for (double* last = columns + count - 1; last < columns + shape.size() * kPitch; last += kPitch) {
    std::fill_n(last + 1, kMostLanes - 1, *last);
  }
}

void write(const Operand& operand, Shape shape, int64_t first, int count, const double* columns) {
  const int width = std::max(shape.columns, 1);
  for (int row = 0; row * width < shape.size(); ++row) {
    operand.rows->write(first, count, width, columns + row * width * kPitch, kPitch,
                        row * operand.matrix_row_stride);
  }
}

// The end of the stretch of rows, from `first` on, over which every setting keeps its value.
int64_t end_of_same_settings(std::span<const Operand> settings, int64_t first, int64_t end) {
  for (const Operand& setting : settings) {
    if (setting.rows->axes.empty()) continue;
    const Rows::Axis inner = setting.rows->axes.back();
    end = std::min(end, inner.stride == 0 ? first + inner.size - first % inner.size : first + 1);
  }
  return end;
}

void run_piece(const Kernel& kernel, std::span<const Operand> operands, int64_t first, int64_t end) {
  constexpr int kShortestStretch = 16;  // below this, reading a setting per row is the cheaper way
  alignas(64) double scratch[kMostColumns * kPitch];
  int64_t same_until = first;
  while (first < end) {
    const bool settings_loaded = first < same_until;
    if (!settings_loaded) {
      same_until = end_of_same_settings(operands.first(kernel.settings), first, end);
      if (same_until < std::min(end, first + kShortestStretch)) same_until = first;
    }
    const bool same_settings = first < same_until;
    const int count = std::min<int64_t>(kKernelBatch, (same_settings ? same_until : end) - first);

    double* columns = scratch;
    int index = 0;
    for (const Shape shape : kernel.inputs) {
      if (index >= kernel.settings || !same_settings) {
        read(operands[index], shape, first, count, columns);
      } else if (!settings_loaded) {
        read(operands[index], shape, first, 1, columns);
      }
      columns += shape.size() * kPitch;
      ++index;
    }
    try {
      kernel.run(scratch, columns, count, same_settings);
    } catch (BadRow& bad) {
      bad.row += first;
      throw;
    }
    for (const Shape shape : kernel.outputs) {
      write(operands[index++], shape, first, count, columns);
      columns += shape.size() * kPitch;
    }
    first += count;
  }
}

}  // namespace

KernelHandle::KernelHandle(std::string_view name) {
  for (const auto family : {matrix_kernels, point_kernels}) {
    const std::span<const Kernel> kernels = family();
    index_ = std::ranges::find(kernels, name, &Kernel::name) - kernels.begin();
    family_ = family;
    if (index_ < kernels.size()) return;
  }
  throw std::invalid_argument("there is no kernel named " + std::string(name));
}

void run_kernel(const Kernel& kernel, std::span<const Operand> operands, int64_t count) {
  const auto piece = [&](int64_t first, int64_t end) { run_piece(kernel, operands, first, end); };
  parallel_for(count, kPiece, std::ref(piece));
}

}  // namespace shadecast::space
