// A pruning tree that is built in advance and stored in one array, for a device that cannot grow it on
// demand.
#pragma once

#include "expr/cells.h"

namespace shadecast::expr {

// Each group of 16 bytes is loaded by one instruction.
struct alignas(16) FlatNode {
  std::array<float, 3> corner;
  int32_t first_child;  // 0 in a leaf
  std::array<float, 3> children_per_unit;
  int32_t halvings;  // one byte for each axis, x in the lowest

  // As in Patch. The box of the whole tape is infinite.
  std::array<float, 3> low;
  float max_tolerance;
  std::array<float, 3> high;
  float longest_stay;

  int32_t code_begin, code_end;  // left for the caller to fill in
  float longest_step, limit;

  int32_t parent;  // -1 where the code is the whole tape
  int32_t is_empty;
};

// The roots are nodes 0 to count - 1: cubes around `centre`, each 4 times as wide as the one before.
struct FlatShells {
  std::array<float, 3> centre;
  std::array<float, 3> axis_weights;  // 0 for an axis that the program does not read, and otherwise 1
  float radius;                       // of the first
  int32_t count;
};

struct FlatTree {
  FlatShells shells;
  std::vector<FlatNode> nodes;
  std::vector<Code> codes;  // of each node; they belong to the program's cells
};

// Splits the program's cells breadth first, within a budget of time and memory that depends on the length of
// its tape alone. The result does not depend on the thread count, nor on what has been split before.
FlatTree build_flat_tree(const Program& program);

}  // namespace shadecast::expr
