// A program on the scalar targets, in whichever form suits its size: inline IR, or data for an interpreter.
#pragma once

#include "expr/codegen/device_tree.h"

namespace shadecast::expr::codegen {

// With `force_interpreter`, even a short tape is interpreted, and tapes without functions share a few
// structures. All the functions here must be given the same value. On kSimd, only a program of at most 1,000
// instructions can be emitted, and it is always inline.

// All that the IR of emit_device_program depends on.
std::string get_device_structure(const Program& program, bool force_interpreter);

// Appends the program's data, whose size depends on the structure alone. Returns the offset.
size_t write_device_program(const Program& program, DataWriter& writer, bool force_interpreter);

// The program's results. `data` is where write_device_program put a program of this structure. V is Floats,
// Dual or Interval.
template <class V>
std::vector<V> emit_device_program(const Program& program, bool force_interpreter, const Address& data,
                                   const std::vector<V>& inputs);

// Whether the program's data has a pruning tree. emit_device_program then looks up a cell for each point; a
// marcher can instead use the two functions below, and look one up when a ray leaves the last.
bool has_device_tree(const Program& program, bool force_interpreter);
DeviceTree get_device_tree(const Address& data);

// As emit_device_program, with the code of a cell that contains the inputs.
template <class V>
std::vector<V> emit_cell_code(const Program& program, bool force_interpreter, const Address& data,
                              Ints code_begin, Ints code_end, const std::vector<V>& inputs);

}  // namespace shadecast::expr::codegen
