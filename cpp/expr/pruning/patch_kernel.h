// A cell's pruned code as a JIT kernel. Cells that keep different parts of a shape often have the same
// operations on different numbers, so they share a few kernels.
#pragma once

#include <atomic>

#include "expr/registers.h"
#include "expr/tape.h"

namespace shadecast::expr {

// Threads may share it.
class PatchKernel {
 public:
  PatchKernel() = default;
  PatchKernel(const PatchKernel&) = delete;
  PatchKernel& operator=(const PatchKernel&) = delete;
  ~PatchKernel();

  // `code` was pruned from `program`, and is the same in every call. Returns false if the caller must
  // interpret it; otherwise the output register has the interpreter's bits.
  bool run(Code code, Column<float>* registers, const Program& program, int count) const;

 private:
  mutable std::atomic<int> run_count_ = 0;
  mutable std::atomic<const Program*> canonical_ = nullptr;
};

}  // namespace shadecast::expr
