// The part of the lattice that is near the surface, in blocks of 8 x 8 x 8 nodes.
//
// Only a node's own block decides whether it is inside. Neighbours therefore agree whatever the rounding, and
// the mesh is closed by construction. A block also owns the cell whose lowest corner each of its nodes is.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "sdf/meshing/cases.h"

namespace shadecast::sdf::meshing {

inline constexpr int kSide = 8;

using Place = std::array<int, 3>;

// A cell that the surface passes through.
struct SurfaceCell {
  std::array<uint8_t, 3> place;  // in its block
  uint8_t kind;                  // indexes kCases
  uint16_t first_vertex;         // among its block's
};

struct Block {
  // Of the cell at a place in the block.
  unsigned case_at(int x, int y, int z) const {
    return (rows[z][y] >> x & 3) | (rows[z][y + 1] >> x & 3) << 2 | (rows[z + 1][y] >> x & 3) << 4 |
           (rows[z + 1][y + 1] >> x & 3) << 6;
  }
  bool inside(int x, int y, int z) const { return (rows[z][y] >> x & 1) != 0; }

  // Null if the surface misses that cell.
  const SurfaceCell* cell_at(int x, int y, int z) const {
    for (int i = row_start[kSide * z + y]; i < row_start[kSide * z + y + 1]; ++i) {
      if (cells[i].place[0] == x) return &cells[i];
    }
    return nullptr;
  }

  Place corner;                                         // its first node
  std::array<std::array<uint8_t, kSide>, kSide> signs;  // bit x of [z][y] is set if that node is inside

  // Set by link_block. `next[x + 2y + 4z]` is the block that far on, or null where space is empty.
  std::array<const Block*, 8> next;
  std::array<std::array<uint16_t, kSide + 1>, kSide + 1> rows;  // `signs`, and one layer of the next blocks'

  // Set by list_cells.
  std::vector<SurfaceCell> cells;
  std::array<uint16_t, kSide * kSide + 1> row_start;
  int vertex_count, quad_count;
  int quad_corners;  // how many quads its vertices expect, in all

  int64_t first_vertex, first_quad;
};

// Blocks are kept in the order of this number, their place along Morton's curve.
uint64_t order_of(const Place& corner);

// Each of these needs the step before it done for all blocks.
void link_block(Block& block, std::span<const Block> blocks, std::span<const uint64_t> orders);
void list_cells(Block& block, std::span<const Block> blocks, std::span<const uint64_t> orders);

// Two triangles for each crossed edge at the highest corner of one of the block's cells. Returns false if a
// neighbour is missing, which means that space was skipped that was not empty.
bool write_faces(const Block& block, std::span<const std::array<double, 3>> vertices,
                 std::span<std::array<uint32_t, 3>> faces);

}  // namespace shadecast::sdf::meshing
