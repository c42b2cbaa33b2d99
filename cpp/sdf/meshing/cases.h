// How the surface passes through a cell, for each of the 256 ways that its corners can lie inside the solid.
//
// Corner (x, y, z) is bit x + 2y + 4z of a case. Edge 4a + u + 2v runs along axis a, and is at u on the next
// axis and v on the one after. Face 2a + side is across axis a.
#pragma once

#include <array>
#include <cstdint>

namespace shadecast::sdf::meshing {

struct Case {
  std::array<uint16_t, 4> edges_of_sheet;
  std::array<int8_t, 12> sheet_of_edge;  // -1 where the surface does not cross
  int8_t sheets, crossings;
  // A face that one sheet crosses twice, or -1. Two such sheets that meet there would share an edge among
  // four quads, so both cells then take the complement of their case, which parts each sheet in two.
  int8_t tunnel;
};

// Inside corners that are only diagonal neighbours are kept apart.
extern const std::array<Case, 256> kCases;

constexpr int edge_start(int edge) {
  const int axis = edge / 4;
  return (edge & 1) << (axis + 1) % 3 | (edge >> 1 & 1) << (axis + 2) % 3;
}
constexpr int edge_end(int edge) { return edge_start(edge) | 1 << edge / 4; }

}  // namespace shadecast::sdf::meshing
