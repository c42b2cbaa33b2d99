#include "expr/codegen/native_code.h"

#include "expr/codegen/tape_emitter.h"
#include "expr/interpreter.h"
#include "expr/loop.h"

namespace shadecast::expr {
namespace {

using namespace codegen;

// Longer tapes would keep Ctrl-C waiting for the compiler, and gain more from pruning.
constexpr size_t kMaxCodeSize = 1024;
constexpr int kDualCost = 4;  // as a multiple of plain values, to run and to compile

// Rough times in nanoseconds: each use of LLVM, and what it saves on an instruction and 16 lanes.
constexpr double kPerTape = 3e6, kPerSegment = 0.5e6, kPerInstruction = 1e5, kSaving = 0.5;
constexpr double kPassesCost = 3;  // as a multiple of compiling without them

// The steps that a loop is assumed to take, if it may stop early.
constexpr int kTypicalStepCount = 16;

template <class Register>
constexpr Arithmetic kArithmeticOf = std::is_same_v<Register, DualColumn>       ? Arithmetic::kDuals
                                     : std::is_same_v<Register, Column<double>> ? Arithmetic::kDoubles
                                                                                : Arithmetic::kFloats;

// Of an inlined loop, whose body has a kernel of its own: the copies of its state, and the call of that.
double estimate_loop_saving(const Loop& loop) {
  return (loop.body[0].is(0) ? loop.count : std::min(loop.count, kTypicalStepCount)) *
         (4.0 + 3 * loop.outputs);
}

}  // namespace

NativeCode::NativeCode(const Tape& tape) : fused_(vector_unit().fused) {
  for (size_t i = 0; i < plans_.size(); ++i) {
    Plan& plan = plans_[i];
    plan.segments = split_into_segments(tape, static_cast<Arithmetic>(i));
    plan.kernels = {std::make_shared<JitKernel>(), std::make_shared<JitKernel>()};
    for (const TapeSegment& segment : plan.segments) {
      if (!segment.native) continue;
      ++plan.native_segment_count;
      plan.code_size += segment.code_size;
      // A segment still loads and stores, as one instruction does.
      plan.saved_instructions += static_cast<double>(segment.end - segment.begin - 1);
      for (size_t row = segment.begin; row < segment.end; ++row) {
        const Instruction& each = tape.instructions[row];
        if (each.op != Op::kFunction) continue;
        plan.has_loops = true;
        plan.saved_instructions +=
            estimate_loop_saving(dynamic_cast<const Loop&>(*tape.functions[each.in[1]]));
      }
    }
  }
}

std::shared_ptr<NativeCode> NativeCode::find(const Tape& tape) {
  static auto* const cache = new StructureCache<NativeCode>;  // never destroyed: daemon threads may use it
  if (tape.instructions.size() > kMaxCodeSize) return nullptr;
  return cache->find_or_create(
      get_structure(tape) + std::to_string(vector_unit().lanes) + (vector_unit().fused ? 'f' : 'u'),
      [&] { return std::make_shared<NativeCode>(tape); });
}

const JitKernel* NativeCode::request_kernel(JitVariant variant, const Program& program, int count) {
  // Tests can change the instruction set, and with it the rounding, while a tape exists.
  if (vector_unit().fused != fused_) return nullptr;
  const Plan& plan = plans_[static_cast<int>(variant.arithmetic)];
  JitKernel& kernel = *plan.kernels[variant.in_place ? 1 : 0];
  if (kernel.is_ready()) return &kernel;
  const int weight = variant.arithmetic == Arithmetic::kDuals ? kDualCost : 1;
  if (plan.native_segment_count == 0 || weight * plan.code_size > kMaxCodeSize) return nullptr;
  const int vector_count = padded(count) / kWidestVector;
  const double saving = kSaving * (variant.arithmetic == Arithmetic::kDoubles ? 2 : weight) * vector_count *
                        (plan.saved_instructions + (variant.in_place ? program.tape->inputs : 0));
  const double cost = kPerTape + kPerSegment * static_cast<double>(plan.native_segment_count) +
                      kPerInstruction * static_cast<double>(weight * plan.code_size);
  if (kernel.add_work(saving, cost * (plan.has_loops ? kPassesCost : 1))) {
    kernel.schedule([weak_tape = std::weak_ptr(program.tape), variant] {
      const std::shared_ptr<const Tape> tape = weak_tape.lock();
      return tape ? emit_segments(*tape, variant) : KernelSource{};
    });
  }
  return nullptr;
}

template <class Register>
bool NativeCode::run_segments(bool in_place, void* registers, const Program& program, int count) {
  const JitKernel* kernel = request_kernel({kArithmeticOf<Register>, in_place}, program, count);
  if (kernel == nullptr) return false;
  const Plan& plan = plans_[static_cast<int>(kArithmeticOf<Register>)];
  const void* uniforms = program.uniforms.data();
  if (kArithmeticOf<Register> == Arithmetic::kDoubles) uniforms = program.precise_uniforms.data();
  TableMemory host_memory;
  DataWriter records(host_memory);
  if (plan.has_loops) {
    checkpoint();
    write_function_records(*program.tape, records);
  }
  size_t function_index = 0;
  for (const TapeSegment& segment : plan.segments) {
    if (!segment.native) {
      execute(Code(program.tape->instructions).subspan(segment.begin, segment.end - segment.begin),
              static_cast<Register*>(registers), program, count);
      continue;
    }
    const int32_t is_valid = kernel->get_function<SegmentFunction>(function_index++)(
        registers, uniforms, records.bytes.data(), padded(count));
    if (plan.has_loops) rethrow_interrupt();
    if (is_valid == 0) return false;
  }
  return true;
}

template <class Register>
bool NativeCode::run(Register* registers, const Program& program, int count) {
  return run_segments<Register>(false, registers, program, count);
}

template bool NativeCode::run(Column<float>*, const Program&, int);
template bool NativeCode::run(Column<double>*, const Program&, int);
template bool NativeCode::run(DualColumn*, const Program&, int);

template <class T>
bool NativeCode::run_in_place(const T** addresses, const Program& program, int count) {
  return run_segments<Column<T>>(true, static_cast<void*>(addresses), program, count);
}

template bool NativeCode::run_in_place(const float**, const Program&, int);
template bool NativeCode::run_in_place(const double**, const Program&, int);

}  // namespace shadecast::expr
