// Shortening code for boxes of its inputs, by dropping what interval arithmetic shows cannot matter there
// (Keeter 2020, "Massively parallel rendering of complex closed-form implicit surfaces").
#pragma once

#include <bit>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "expr/registers.h"
#include "expr/tape.h"

namespace shadecast::expr {

inline constexpr int kBoxesAtOnce = kWidestVector;

// In pruned code, a Length3 with this uniform mask adds inputs 0 to 2 to its operands first. That makes each
// sphere of a large union one instruction instead of four.
inline constexpr uint8_t kAboutPoint = 0b111;

// Holds every value that is not NaN. The default says nothing at all.
struct Bounds {
  float low = -std::numeric_limits<float>::infinity(), high = std::numeric_limits<float>::infinity();
  bool maybe_nan = true;
};

class Pruner {
 public:
  // `code` is the program's, or pruned from it. inputs[i][box] bounds input i; any further inputs are free.
  Pruner(const Program& program, Code code, std::span<const std::array<Bounds, kBoxesAtOnce>> inputs);

  Bounds first_result(int box) const { return bounds(output_rows_[0], box); }

  // Within the box, this leaves the same bits in the same output registers as the code that it came from.
  // A finite `limit` is for marching. A result beyond it on either side of zero may become any other value
  // beyond it on that side, and long chains of blends are cut short, which moves a result by under a
  // thousandth of their width.
  std::vector<Instruction> pruned(int box, float limit = std::numeric_limits<float>::infinity());

 private:
  // A value need only be right while it is in its window. Otherwise any value on the same side will do.
  struct Window {
    float floor = -std::numeric_limits<float>::infinity(), ceiling = std::numeric_limits<float>::infinity();

    // Along a chain of blends of one width (negative for maxima): as far as the window need ever open.
    float chain_width = 0, chain_reach = 0;
  };
  struct Need {
    static constexpr uint32_t kNone = ~0U;
    Window window;
    uint32_t place = kNone;  // the register in which later instructions expect the value
  };
  // An instruction with fewer operands: `from` has their old positions.
  struct Reduced {
    Op op;
    std::array<int, 3> from = {0, 1, 2};
    std::array<Window, 3> windows{};
  };
  // A row is an input or, after those, an instruction.
  struct Row {
    std::array<float, kBoxesAtOnce> low, high;
    std::array<bool, kBoxesAtOnce> maybe_nan;
    std::array<uint32_t, 3> sources;  // the row of each operand
  };
  using Operands = std::array<Bounds, 3>;

  Bounds bounds(uint32_t row, int box) const {
    return {rows_[row].low[box], rows_[row].high[box], rows_[row].maybe_nan[box]};
  }
  void record(uint32_t row, const IntervalColumn& range);
  void keep(uint32_t row, Need need, int box);
  std::optional<Instruction> about_point(uint32_t row) const;
  uint32_t require(uint32_t row, Window window);
  Window before_finish(const Instruction& instruction, Window window) const;
  Reduced reduce(Op op, const Operands& operands, Window window) const;
  static Reduced reduce_ordering(Op op, const Operands& operands, Window window);
  Reduced reduce_blend(Op op, const Operands& operands, Window window) const;

  const Program& program_;
  const Tape& tape_;
  Code code_;
  bool exact_ = true;
  std::unique_ptr<Row[]> rows_;
  std::vector<uint32_t> output_rows_, spare_registers_, free_registers_;
  std::vector<Need> needs_;
  std::vector<Instruction> kept_;  // last first
};

inline Instruction constant_instruction(float value, uint32_t out) {
  return {Op::kConstant, 0, false, false, out, {std::bit_cast<uint32_t>(value)}, 0};
}

}  // namespace shadecast::expr
