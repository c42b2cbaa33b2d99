#include "sdf/march/field_kernels.h"

#include "expr/interpreter.h"
#include "sdf/march/march_emitter.h"

namespace shadecast::sdf {
namespace {

using expr::codegen::JitKernel;

// Longer code would keep Ctrl-C waiting for the compiler, and gains little from being inlined.
constexpr size_t kMaxCodeSize = 400;
constexpr size_t kIntervalCodeFactor = 5;  // interval arithmetic against plain values

// Rough times in nanoseconds, as a constant and a term for each of the field's instructions.
struct KernelCost {
  double compile, compile_per_instruction;
  double saving, saving_per_instruction;  // for each ray
};

// In the order of KernelKind.
constexpr std::array<KernelCost, 4> kCosts{
    {{40e6, 1.5e6, 6, 0.1}, {40e6, 1.5e6, 6, 0.1}, {10e6, 0.3e6, 15, 0.3}, {70e6, 1.5e6, 20, 0.4}}};

}  // namespace

std::shared_ptr<const FieldKernels> FieldKernels::create(const MarchedField& field) {
  const expr::Tape& tape = *field.program.tape;
  const expr::VectorUnit unit = expr::vector_unit();
  // A kernel keeps one bit for each vector of a batch in a 64-bit integer.
  if (field.program.cells || unit.lanes * 64 < kBatch) return nullptr;
  const size_t code_size =
      expr::codegen::estimate_code_size(tape) * (field.is_distance_bound() ? 1 : kIntervalCodeFactor);
  if (code_size > kMaxCodeSize || !can_emit(tape, expr::codegen::Target::kSimd)) return nullptr;
  const auto may_give_nan = [&](const expr::Instruction& instruction) {
    return is_modified_ordering(instruction) &&
           !(std::isfinite(field.program.uniforms[instruction.finish]) &&
             std::isnormal(field.program.uniforms[instruction.finish + 1]));
  };
  if (std::ranges::any_of(tape.instructions, may_give_nan)) return nullptr;
  auto kernels = std::make_shared<FieldKernels>();
  kernels->code_size_ = static_cast<double>(code_size);
  kernels->vector_lanes_ = unit.lanes;
  kernels->fused_ = unit.fused;
  return kernels;
}

const JitKernel* FieldKernels::find_kernel(const MarchedField& field, KernelKind kind, int ray_count,
                                           EmitFunction emit) const {
  // Tests can change the instruction set while a field lives.
  const expr::VectorUnit unit = expr::vector_unit();
  if (unit.lanes != vector_lanes_ || unit.fused != fused_) return nullptr;
  Slot& slot = slots_[static_cast<int>(kind)];
  std::call_once(slot.found, [&] {
    slot.kernel = JitKernel::find("march" + std::to_string(static_cast<int>(kind)) +
                                  emitted::get_structure(field, false));
  });
  if (slot.kernel->is_ready()) {
    std::call_once(written_, [&] {
      expr::codegen::TableMemory host_memory;
      expr::codegen::DataWriter writer(host_memory);
      emitted::write_field(field, writer, false);
      data_ = std::move(writer.bytes);
    });
    return slot.kernel.get();
  }
  const KernelCost& cost = kCosts[static_cast<int>(kind)];
  if (slot.kernel->add_work(ray_count * (cost.saving + cost.saving_per_instruction * code_size_),
                            cost.compile + cost.compile_per_instruction * code_size_)) {
    slot.kernel->schedule(
        [program = field.program, lipschitz = field.lipschitz, fuzzy = field.fuzzy, kind, emit, unit] {
          const expr::VectorUnit current = expr::vector_unit();
          if (current.lanes != unit.lanes || current.fused != unit.fused)
            return expr::codegen::KernelSource{};
          return emit({program, lipschitz, 0, fuzzy}, kind);
        });
  }
  return nullptr;
}

}  // namespace shadecast::sdf
