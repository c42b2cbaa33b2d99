// A program as data for the interpreter that the scalar targets emit.
#pragma once

#include "expr/pruning/flat_tree.h"

namespace shadecast::expr::codegen {

// Opcodes below kOperationCount are an Op. In the next three, `operands` are added to inputs 0 to 2, and the
// length of that, with the output modifier, is a sphere's distance. Function kinds follow them.
enum Opcode : int32_t {
  kSphere = kOperationCount,
  kSphereMin,        // the minimum of the previous result and the sphere
  kSphereSmoothMin,  // the same with a blend, whose width is in `destination`
  kFirstFunction,    // operands[0] is the offset of its record
};

// The interpreter keeps the previous result in a register, and any that are needed later in an array of
// slots. The tape's fixed registers are the first slots. With several results, the next slots receive them.
struct alignas(16) BytecodeInstruction {
  // Bits of `flags`. The first three are shifted left by the index of an operand; for kFromParameter, 3 is
  // the addend and 4 the factor. An operand with none of them holds its value.
  static constexpr int32_t kFromSlot = 1, kFromPrevious = 1 << 3, kFromParameter = 1 << 6;
  static constexpr int32_t kHasModifier = 1 << 11, kAbsolute = 1 << 12, kStores = 1 << 13;

  int32_t opcode;
  std::array<int32_t, 5> operands;  // indices or the bits of floats: three, the addend and the factor
  int32_t flags;
  int32_t destination;
};

struct Bytecode {
  std::vector<BytecodeInstruction> instructions;  // the whole tape's come first
  int32_t tape_length = 0;
  int32_t slot_count = 0;
  std::vector<uint32_t> parameters;    // the uniform that each kFromParameter index stands for
  std::vector<size_t> function_kinds;  // the first of the tape's functions that has each structure
  std::vector<int> opcodes;            // all that can occur, whatever the values of the parameters
  FlatShells shells{};                 // these two are for a program with cells
  std::vector<FlatNode> nodes;
};

// It is assembled once for each Cells, or without those for each Tape, and lives at least as long as that
// does.
std::shared_ptr<const Bytecode> get_bytecode(const Program& program, bool with_tree);

}  // namespace shadecast::expr::codegen
