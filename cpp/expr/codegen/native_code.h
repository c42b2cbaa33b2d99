// Runs a tape over a batch through its JIT kernels.
#pragma once

#include "expr/codegen/llvm_emitter.h"

namespace shadecast::expr {

// Tapes of the same structure share one of these. The latest few outlive their tapes.
class NativeCode {
 public:
  // Null if the tape is too long to compile.
  static std::shared_ptr<NativeCode> find(const Tape& tape);
  explicit NativeCode(const Tape& tape);

  // Returns false if the caller must interpret the program instead.
  template <class Register>
  bool run(Register* registers, const Program& program, int count);

  // The same for a tape that is a single segment. It has no registers, but the address of each input and then
  // of each result, with room for `count` values, rounded up to a whole batch. Results may have been written
  // even if it returns false.
  template <class T>
  bool run_in_place(const T** addresses, const Program& program, int count);

  template <class T>
  bool is_single_segment() const {
    const Plan& plan = plans_[std::is_same_v<T, double> ? 1 : 0];
    return plan.segments.size() == 1 && plan.segments[0].native;
  }

 private:
  // For one Arithmetic.
  struct Plan {
    std::vector<codegen::TapeSegment> segments;
    size_t native_segment_count = 0, code_size = 0;
    bool has_loops = false;
    double saved_instructions = 0;
    std::array<std::shared_ptr<codegen::JitKernel>, 2> kernels;  // by `in_place`
  };

  // Null if it is not compiled yet; the batch then counts toward compiling it.
  const codegen::JitKernel* request_kernel(codegen::JitVariant variant, const Program& program, int count);

  template <class Register>
  bool run_segments(bool in_place, void* registers, const Program& program, int count);

  bool fused_;
  std::array<Plan, 3> plans_;
};

}  // namespace shadecast::expr
