// A graph compiled to straight-line code over a few registers.
#pragma once

#include <span>
#include <vector>

#include "expr/listing.h"

namespace shadecast::expr {

// out = op(in...), and then, if `finished`, out = (out + uniforms[finish]) * uniforms[finish + 1], or its
// magnitude. The interpreter is bound by stores, one an instruction, so that arithmetic comes free.
//
// Two more kinds have no operands. A Constant sets `out` to the float whose bits are in[0]. A Function runs
// functions[in[1]] from the registers at in[0] into those at `out`; copies just before it supply them.
struct Instruction {
  Op op;
  uint8_t uniform_mask;  // bit i: in[i] indexes the uniforms, not the registers
  bool finished, absolute;
  uint32_t out;
  std::array<uint32_t, 3> in;
  uint32_t finish;

  bool is_uniform(int operand) const { return (uniform_mask >> operand & 1) != 0; }
};

class Cells;
class NativeCode;

using Code = std::span<const Instruction>;

// Input i is in register i, which is never overwritten. What depends on no input is a uniform: it is worked
// out once a call, in double, so new parameter values need no new tape.
struct Tape {
  static constexpr int kInputs = 4;  // of a field: x, y, z and the tolerance

  Tape(std::vector<Expr> results, int input_count);
  explicit Tape(const Expr& field) : Tape({field}, kInputs) {}
  // A field from code in which instruction i writes register kInputs + i.
  Tape(std::vector<Instruction> code, const std::vector<double>& uniform_values);

  uint32_t inputs;
  uint32_t fixed_registers;  // the inputs, and after them those that native functions use
  uint32_t register_count = 0;
  std::vector<Instruction> instructions;  // with a single result, the last one gives it
  std::vector<uint32_t> outputs;          // the register of each result
  std::vector<std::shared_ptr<const Function>> functions;
  Listing uniforms{{}};
  std::shared_ptr<NativeCode> native;  // null if the tape is never to be compiled
};

// A tape with its uniforms' values: ready to run.
struct Program {
  Program(std::shared_ptr<const Tape> compiled, const Parameters& parameters);

  std::shared_ptr<const Tape> tape;
  std::vector<double> precise_uniforms;
  std::vector<float> uniforms;
  NativeCode* native;                  // the tape's, unless these uniforms do not suit it
  std::shared_ptr<const Cells> cells;  // if set, each point runs only the code that matters near it
};

}  // namespace shadecast::expr
