// A tape as inline IR, on values, on values with their gradients, or on intervals.
#pragma once

#include <string>

#include "expr/codegen/data_writer.h"
#include "expr/codegen/ir_vectors.h"
#include "expr/tape.h"

namespace shadecast::expr::codegen {

#include "expr/ops/operands-inl.h"

// Whether every operation and function of the tape has inline code on the target.
bool can_emit(const Tape& tape, Target target);

// All that the tape's IR depends on. Tapes that differ only in their numbers and tables have the same.
std::string get_structure(const Tape& tape);

// One number for all the values of a uniform that give the same IR as `value`.
double get_class_representative(double value);

// About how many machine instructions the tape's values take, which is what compile time depends on.
size_t estimate_code_size(const Tape& tape);

// Appends the program's data: its float uniforms, and then a record for each function. The size depends on
// the structure alone. Returns the offset.
size_t write_program(const Program& program, DataWriter& writer);
size_t get_program_size(const Tape& tape);  // in bytes

// The second part of that data alone.
size_t write_function_records(const Tape& tape, DataWriter& writer);

// The tape's results. `data` is where write_program put a program of this structure. V is Floats, Dual or
// Interval. On kSimd, only the lanes that are still set in IrBuilder::fast_path_mask are valid.
template <class V>
std::vector<V> emit_tape(const Tape& tape, const Address& data, const std::vector<V>& inputs);

// Runs `body`, and returns the lanes for which it needs no interpreter, instead of clearing the others in
// IrBuilder::fast_path_mask. That mask is an SSA value, so a branch or a loop must pass it out in a Variable.
Mask collect_assumptions(const Body& body);
void assume(Mask condition);

// The type of a uniform.
template <class V>
using RealOf = std::conditional_t<std::is_same_v<V, Doubles>, Doubles, Floats>;

// The parts of emit_tape, for an interpreter on the device. On kSimd, V may also be Doubles.
template <class V>
V emit_constant(RealOf<V> value);
template <class V>
V emit_operation(Op op, const V& a, const V& b, const V& c);
template <class V>
V emit_output_modifier(const V& value, RealOf<V> addend, RealOf<V> factor, Mask absolute);
// `records` is the address of the first function's record.
template <class V>
std::vector<V> emit_function(const Tape& tape, size_t function_index, const Address& records,
                             const std::vector<V>& inputs);

}  // namespace shadecast::expr::codegen
