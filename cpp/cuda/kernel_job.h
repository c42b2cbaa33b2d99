// One launch of a scalar kernel with a thread for each pixel: its arguments, and how to get its code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace shadecast::cuda {

// A block is 16 x 8 pixels, and each of its four warps 8 x 4.
inline constexpr int kBlockWidth = 16, kBlockHeight = 8;

// Every kernel's arguments start with this.
struct ImageArguments {
  static constexpr size_t kMaxArrays = 24;

  std::array<std::byte*, kMaxArrays> arrays;  // set for each launch
  int32_t width, height;
};

struct Pixel;

struct KernelJob {
  std::string structure;  // jobs with the same one have the same IR
  std::vector<std::byte> arguments;
  double cost = 1;  // rays for each pixel
  std::function<void(const Pixel&)> emit_pixel;
  std::vector<std::shared_ptr<const void>> owners{};  // of the tables that `arguments` points to

  int64_t count_blocks() const;

  // On a GPU, the arguments go into constant memory if they fit.
  bool fits_constant_memory() const;

  // A module with the function "kernel", for CUDA or for run_on_host().
  std::string emit_module(bool for_cuda) const;
};

// The emulator: runs every thread of `block_count` blocks, on all host threads.
void run_on_host(uintptr_t kernel, const void* arguments, int64_t block_count);

}  // namespace shadecast::cuda
