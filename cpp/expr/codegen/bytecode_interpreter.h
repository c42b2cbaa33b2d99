// Emits the interpreter of bytecode.h, for the scalar targets.
#pragma once

#include "expr/codegen/bytecode.h"
#include "expr/codegen/tape_emitter.h"

namespace shadecast::expr::codegen {

// All that an interpreter's IR depends on, besides the tape's numbers of inputs and results.
struct InterpreterLayout {
  std::vector<int> opcodes;
  std::vector<const Function*> function_kinds;
  int32_t slot_capacity;
  int32_t parameter_capacity;
};

struct InterpreterMemory {
  Address instructions, parameters, function_records;
};

// Runs the instructions from `begin` up to `end`, and returns the tape's results.
template <class V>
std::vector<V> emit_interpreter(const Tape& tape, const InterpreterLayout& layout,
                                const InterpreterMemory& memory, Ints begin, Ints end,
                                const std::vector<V>& inputs);

inline Ints get_bits(Floats value) { return hn::BitCast(kInts, value); }

}  // namespace shadecast::expr::codegen
