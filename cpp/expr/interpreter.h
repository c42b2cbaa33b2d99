// Runs a program over a batch, one SIMD loop an instruction, in one of four arithmetics.
#pragma once

#include <algorithm>
#include <optional>

#include "base/scratch.h"
#include "base/threads.h"
#include "expr/registers.h"
#include "expr/tape.h"

namespace shadecast::expr {

// Each reads and writes padded(count) lanes.
void execute(Code code, Column<float>* registers, const Program& program, int count);
void execute(Code code, Column<double>* registers, const Program& program, int count);
void execute(Code code, DualColumn* registers, const Program& program, int count);
void execute(Code code, IntervalColumn* registers, const Program& program, int count);

// Of the instruction set that `execute` uses.
struct VectorUnit {
  int lanes;
  bool fused;  // a multiply-add rounds once
};
VectorUnit vector_unit();

// The same for code of any length: native if it can be, and interruptible.
template <class Register>
void run_code(Code code, Register* registers, const Program& program, int count);

// Runs a program that has cells. `scratch` is a second set of registers.
void run_by_cells(const Program& program, Column<float>* registers, Column<float>* scratch, int count,
                  const Column<float>* idle);
void run_by_cells(const Program& program, DualColumn* registers, DualColumn* scratch, int count,
                  const Column<float>* idle);
void run_by_cells(const Program& program, IntervalColumn* registers, IntervalColumn* scratch, int count,
                  const Column<float>* idle);

// One thread's registers for a program, which must outlive it.
template <class Register>
class Machine {
 public:
  explicit Machine(const Program& program) : program_(program) {
    const size_t wanted = size_t{program.tape->register_count} * (program.cells ? 2 : 1);
    if (wanted <= few_.size()) return;
    // Every kind of register is a few columns.
    registers_ =
        reinterpret_cast<Register*>(many_.emplace(wanted * sizeof(Register) / sizeof(Column<float>)).data());
  }

  // The caller fills in the whole of each input that the program reads.
  Register* inputs() { return registers_; }

  // Returns the first result. Lanes in which `idle` is not 0 may be left with anything in them.
  const Register& run(int count, [[maybe_unused]] const Column<float>* idle = nullptr) {
    if constexpr (!std::is_same_v<Register, Column<double>>) {  // only fields are pruned, and they use float
      if (program_.cells) {
        run_by_cells(program_, inputs(), inputs() + program_.tape->register_count, count, idle);
        return output(0);
      }
    }
    run_code(program_.tape->instructions, inputs(), program_, count);
    return output(0);
  }

  const Register& output(int index) { return inputs()[program_.tape->outputs[index]]; }

 private:
  const Program& program_;
  std::array<Register, 16> few_;
  std::optional<Scratch> many_;
  Register* registers_ = few_.data();
};

using Interpreter = Machine<Column<float>>;
using IntervalInterpreter = Machine<IntervalColumn>;

// Gives the value and gradient at points. Inputs after x, y and z are 0.
class GradientInterpreter {
 public:
  explicit GradientInterpreter(const Program& program) : machine_(program) {}

  Column<float>& coordinate(int axis) { return machine_.inputs()[axis].value; }

  const DualColumn& run(int count, const Column<float>* idle = nullptr) {
    for (DualColumn* const inputs = machine_.inputs(); seeded_ < padded(count); seeded_ += kWidestVector) {
      for (int input = 0; input < Tape::kInputs; ++input) {
        DualColumn& column = inputs[input];
        if (input >= 3) std::fill_n(&column.value[seeded_], kWidestVector, 0);
        for (int axis = 0; axis < 3; ++axis)
          std::fill_n(&column.slope[axis][seeded_], kWidestVector, axis == input);
      }
    }
    return machine_.run(count, idle);
  }

 private:
  Machine<DualColumn> machine_;
  int seeded_ = 0;
};

}  // namespace shadecast::expr
