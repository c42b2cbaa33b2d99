#include "expr/codegen/bytecode_interpreter.h"

#include <algorithm>

#include "expr/function.h"

namespace shadecast::expr::codegen {
namespace {

constexpr int32_t kInstructionsPerPoll = 1 << 12;

// A BytecodeInstruction.
struct DecodedInstruction {
  explicit DecodedInstruction(const Address& address) {
    const std::array first = load_float4(address), second = load_float4(address + 16);
    opcode = get_bits(first[0]);
    operands = {first[1], first[2], first[3], second[0], second[1]};
    flags = get_bits(second[2]);
    destination = second[3];
  }

  Mask has_flag(int32_t flag) const { return (flags & flag) != 0; }

  Ints opcode, flags;
  std::array<Floats, 5> operands;
  Floats destination;
};

template <class V>
class InterpreterEmitter {
 public:
  InterpreterEmitter(const Tape& tape, const InterpreterLayout& layout, const InterpreterMemory& memory,
                     const std::vector<V>& inputs)
      : tape_(tape),
        layout_(layout),
        memory_(memory),
        inputs_(inputs),
        slots_(layout.slot_capacity),
        previous_(make_zero<V>()) {
    for (const int opcode : layout.opcodes)
      (opcode == kSphereMin || opcode == kSphereSmoothMin ? union_opcodes_ : other_opcodes_)
          .push_back(opcode);
  }

  std::vector<V> emit(Ints begin, Ints end) const {
    for (int32_t i = 0; i < std::ssize(inputs_); ++i) slots_.set(i, inputs_[i]);
    emit_if(end - begin > kInstructionsPerPoll, [&] { emit_if(is_cancelled(), [&] { limit_.set(0); }); });
    emit_for(begin, hn::Min(end, limit_.get()), [&](Ints index) {
      const DecodedInstruction instruction(
          memory_.instructions.advance(index.handle, sizeof(BytecodeInstruction)));
      emit_dispatch(instruction, 0);
    });
    if (tape_.outputs.size() == 1) return {previous_.get()};
    std::vector<V> results(tape_.outputs.size());
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = slots_.get(static_cast<int32_t>(tape_.fixed_registers + i));
    return results;
  }

 private:
  // A fused union skips the decoding of operands, which costs more than its arithmetic.
  void emit_dispatch(const DecodedInstruction& instruction, size_t union_index) const {
    if (union_index == union_opcodes_.size()) return emit_general(instruction);
    const int opcode = union_opcodes_[union_opcodes_.size() - 1 - union_index];
    emit_if(
        instruction.opcode == opcode,
        [&] {
          const V sphere = emit_output_modifier(emit_length(instruction.operands), instruction.operands[3],
                                                instruction.operands[4], false);
          previous_.set(emit_operation(opcode == kSphereMin ? Op::kMin : Op::kSmoothMin, previous_.get(),
                                       sphere, emit_constant<V>(instruction.destination)));
        },
        [&] { emit_dispatch(instruction, union_index + 1); });
  }

  void emit_general(const DecodedInstruction& instruction) const {
    std::array<Floats, 5> uniforms = instruction.operands;
    for (int i = 0; i < 5 && layout_.parameter_capacity > 0; ++i) {
      uniforms[i] =
          compute_if_any(instruction.has_flag(BytecodeInstruction::kFromParameter << i), uniforms[i],
                         [&] { return Table<float>{memory_.parameters}[get_bits(uniforms[i])]; });
    }
    std::array<V, 3> in;
    for (int i = 0; i < 3; ++i) {
      const V direct = choose(instruction.has_flag(BytecodeInstruction::kFromPrevious << i), previous_.get(),
                              emit_constant<V>(uniforms[i]));
      in[i] = compute_if_any(instruction.has_flag(BytecodeInstruction::kFromSlot << i), direct,
                             [&] { return slots_.get(get_bits(instruction.operands[i])); });
    }
    emit_switch(instruction.opcode, other_opcodes_, [&](size_t index) {
      const int opcode = other_opcodes_[index];
      if (opcode >= kFirstFunction)
        return emit_call(*layout_.function_kinds[opcode - kFirstFunction], instruction);
      previous_.set(opcode == kSphere ? emit_length(uniforms)
                                      : emit_operation(static_cast<Op>(opcode), in[0], in[1], in[2]));
    });
    // The default modifier changes no value, but it widens an interval that has an infinite bound.
    emit_if(std::is_same_v<V, Floats> ? Mask(true) : instruction.has_flag(BytecodeInstruction::kHasModifier),
            [&] {
              previous_.set(emit_output_modifier(previous_.get(), uniforms[3], uniforms[4],
                                                 instruction.has_flag(BytecodeInstruction::kAbsolute)));
            });
    emit_if(instruction.has_flag(BytecodeInstruction::kStores),
            [&] { slots_.set(get_bits(instruction.destination), previous_.get()); });
  }

  V emit_length(const std::array<Floats, 5>& offsets) const {
    std::array<V, 3> point;
    for (int axis = 0; axis < 3; ++axis) {
      const V offset = emit_constant<V>(offsets[axis]);
      point[axis] = emit_operation(Op::kAdd, inputs_.at(axis), offset, offset);
    }
    return emit_operation(Op::kLength3, point[0], point[1], point[2]);
  }

  void emit_call(const Function& function, const DecodedInstruction& instruction) const {
    auto slot = static_cast<int32_t>(tape_.inputs);
    std::vector<V> arguments(function.inputs);
    for (V& argument : arguments) argument = slots_.get(slot++);
    const Address record = memory_.function_records.advance(get_bits(instruction.operands[0]).handle, 1);
    for (const V& result : function.emit(record, arguments)) slots_.set(slot++, result);
  }

  const Tape& tape_;
  const InterpreterLayout& layout_;
  const InterpreterMemory& memory_;
  const std::vector<V>& inputs_;
  std::vector<int> union_opcodes_, other_opcodes_;
  LocalArray<V> slots_;
  Variable<V> previous_;
  Variable<Ints> limit_{std::numeric_limits<int32_t>::max()};  // 0 once the work is cancelled
};

}  // namespace

template <class V>
std::vector<V> emit_interpreter(const Tape& tape, const InterpreterLayout& layout,
                                const InterpreterMemory& memory, Ints begin, Ints end,
                                const std::vector<V>& inputs) {
  return InterpreterEmitter<V>(tape, layout, memory, inputs).emit(begin, end);
}

#define SHADECAST_INSTANTIATE(V)                                                                            \
  template std::vector<V> emit_interpreter(const Tape&, const InterpreterLayout&, const InterpreterMemory&, \
                                           Ints, Ints, const std::vector<V>&);
SHADECAST_INSTANTIATE(Floats)
SHADECAST_INSTANTIATE(Dual)
SHADECAST_INSTANTIATE(Interval)
#undef SHADECAST_INSTANTIATE

}  // namespace shadecast::expr::codegen
