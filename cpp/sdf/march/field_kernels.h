// The SIMD kernels that have one field inlined. Each is compiled once the ahead-of-time code has done enough
// of its work.
#pragma once

#include <functional>
#include <mutex>

#include "expr/codegen/jit_cache.h"
#include "sdf/march/march.h"

namespace shadecast::sdf {

enum class KernelKind : uint8_t { kNearestHit, kAnyHit, kCone, kTile };

// A minimum or maximum is never NaN in a kernel. FieldKernels::create checks that the addend and the factor
// of such an instruction keep it so, even if they depend on parameters, which saves checking each result.
inline bool is_modified_ordering(const expr::Instruction& instruction) {
  return instruction.finished && expr::is_ordering(instruction.op);
}

// Threads may share it.
class FieldKernels {
 public:
  using EmitFunction = expr::codegen::KernelSource (*)(const MarchedField&, KernelKind);

  // Null if the field is pruned, is too long, or has a function without inline code.
  static std::shared_ptr<const FieldKernels> create(const MarchedField& field);

  // The kernel if it is ready. Otherwise this counts `ray_count` rays towards compiling it by `emit`, and
  // returns null.
  const expr::codegen::JitKernel* find_kernel(const MarchedField& field, KernelKind kind, int ray_count,
                                              EmitFunction emit) const;

  // As written by emitted::write_field. It is valid once find_kernel has returned a kernel.
  const std::byte* get_data() const { return data_.data(); }

 private:
  struct Slot {
    std::once_flag found;
    std::shared_ptr<expr::codegen::JitKernel> kernel;
  };

  double code_size_ = 0;
  int vector_lanes_ = 0;
  bool fused_ = false;
  mutable std::array<Slot, 4> slots_;
  mutable std::once_flag written_;
  mutable std::vector<std::byte> data_;
};

}  // namespace shadecast::sdf
