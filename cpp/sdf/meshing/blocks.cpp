#include "sdf/meshing/blocks.h"

#include <algorithm>

namespace shadecast::sdf::meshing {
namespace {

uint64_t every_third_bit(uint64_t value) {
  value = (value | value << 16) & 0x0000'FF00'00FF;
  value = (value | value << 8) & 0x00F0'0F00'F00F;
  value = (value | value << 4) & 0x0C30'C30C'30C3;
  return (value | value << 2) & 0x2492'4924'9249;
}

const Block* block_of(const Place& node, std::span<const Block> blocks, std::span<const uint64_t> orders) {
  if (std::ranges::min(node) < 0) return nullptr;
  const uint64_t order = order_of(node);
  const auto found = std::ranges::lower_bound(orders, order);
  return found != orders.end() && *found == order ? &blocks[found - orders.begin()] : nullptr;
}

bool tunnel_goes_on(Place cell, int face, std::span<const Block> blocks, std::span<const uint64_t> orders) {
  cell[face / 2] += face % 2 == 0 ? -1 : 1;
  const Block* block = block_of(cell, blocks, orders);
  return block != nullptr &&
         kCases[block->case_at(cell[0] % kSide, cell[1] % kSide, cell[2] % kSide)].tunnel == (face ^ 1);
}

using Point = std::array<double, 3>;

Point from_to(const Point& a, const Point& b) { return {b[0] - a[0], b[1] - a[1], b[2] - a[2]}; }
Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// Sharp edges run along the sides of quads, so the diagonal is free to be the one that shares the area more
// evenly. That keeps a concave quad from folding.
bool split_from_first(const Point& a, const Point& b, const Point& c, const Point& d) {
  const Point first = from_to(a, c), second = from_to(b, d), side = from_to(a, b),
              whole = cross(first, second);
  const double half = dot(whole, whole) / 2;
  return std::abs(dot(cross(side, first), whole) - half) <= std::abs(dot(cross(side, second), whole) - half);
}

}  // namespace

uint64_t order_of(const Place& corner) {
  return every_third_bit(corner[0] / kSide) | every_third_bit(corner[1] / kSide) << 1 |
         every_third_bit(corner[2] / kSide) << 2;
}

void link_block(Block& block, std::span<const Block> blocks, std::span<const uint64_t> orders) {
  const auto [x0, y0, z0] = block.corner;
  block.next[0] = &block;
  for (int i = 1; i < 8; ++i)
    block.next[i] =
        block_of({x0 + (i & 1) * kSide, y0 + (i >> 1 & 1) * kSide, z0 + (i >> 2) * kSide}, blocks, orders);
  for (int z = 0; z <= kSide; ++z) {
    for (int y = 0; y <= kSide; ++y) {
      // Space is skipped only if one sign holds there and a node beyond it, so the nearest own node has it.
      const unsigned own = block.signs[std::min(z, kSide - 1)][std::min(y, kSide - 1)];
      const Block *near = block.next[y / kSide * 2 + z / kSide * 4],
                  *far = block.next[y / kSide * 2 + z / kSide * 4 + 1];
      const unsigned first = near != nullptr ? near->signs[z % kSide][y % kSide] : own,
                     last = far != nullptr ? far->signs[z % kSide][y % kSide] & 1 : own >> (kSide - 1);
      block.rows[z][y] = static_cast<uint16_t>(first | last << kSide);
    }
  }
}

void list_cells(Block& block, std::span<const Block> blocks, std::span<const uint64_t> orders) {
  std::array<SurfaceCell, size_t{kSide} * kSide * kSide> found;
  int count = 0, vertices = 0, quads = 0, corners = 0;
  for (int z = 0; z < kSide; ++z) {
    for (int y = 0; y < kSide; ++y) {
      block.row_start[kSide * z + y] = static_cast<uint16_t>(count);
      const auto &low = block.rows[z], &high = block.rows[z + 1];
      const unsigned any = low[y] | low[y + 1] | high[y] | high[y + 1],
                     all = low[y] & low[y + 1] & high[y] & high[y + 1];
      for (unsigned mixed = (any | any >> 1) & ~(all & all >> 1) & 0xFF; mixed != 0; mixed &= mixed - 1) {
        const int x = std::countr_zero(mixed);
        unsigned kind = block.case_at(x, y, z);
        const Place cell{block.corner[0] + x, block.corner[1] + y, block.corner[2] + z};
        if (kCases[kind].tunnel >= 0 && tunnel_goes_on(cell, kCases[kind].tunnel, blocks, orders))
          kind ^= 0xFF;
        found[count++] = {{static_cast<uint8_t>(x), static_cast<uint8_t>(y), static_cast<uint8_t>(z)},
                          static_cast<uint8_t>(kind),
                          static_cast<uint16_t>(vertices)};
        const Case& shape = kCases[kind];
        vertices += shape.sheets;
        corners += shape.crossings;
        for (int axis = 0; axis < 3; ++axis) quads += shape.sheet_of_edge[4 * axis + 3] >= 0 ? 1 : 0;
      }
    }
  }
  block.row_start.back() = static_cast<uint16_t>(count);
  block.cells.assign(found.begin(), found.begin() + count);
  block.vertex_count = vertices;
  block.quad_count = quads;
  block.quad_corners = corners;
}

bool write_faces(const Block& block, std::span<const std::array<double, 3>> vertices,
                 std::span<std::array<uint32_t, 3>> faces) {
  auto face = faces.begin() + 2 * block.first_quad;
  for (const SurfaceCell& cell : block.cells) {
    for (int axis = 0; axis < 3; ++axis) {
      const int edge = 4 * axis + 3;
      if (kCases[cell.kind].sheet_of_edge[edge] < 0) continue;
      std::array<uint32_t, 4> quad;  // anticlockwise around the axis
      for (int i = 0; i < 4; ++i) {
        const int step = i ^ i >> 1, shift = edge_start(4 * axis + step);
        const int x = cell.place[0] + (shift & 1), y = cell.place[1] + (shift >> 1 & 1),
                  z = cell.place[2] + (shift >> 2);
        const Block* owner = block.next[x / kSide + y / kSide * 2 + z / kSide * 4];
        const SurfaceCell* other = i == 0             ? &cell
                                   : owner != nullptr ? owner->cell_at(x % kSide, y % kSide, z % kSide)
                                                      : nullptr;
        const int sheet = other != nullptr ? kCases[other->kind].sheet_of_edge[edge - step] : -1;
        if (sheet < 0) return false;
        quad[i] = static_cast<uint32_t>(owner->first_vertex + other->first_vertex + sheet);
      }
      if (block.inside(cell.place[0] + 1, cell.place[1] + 1, cell.place[2] + 1)) std::swap(quad[1], quad[3]);
      const auto [a, b, c, d] = quad;
      const bool from_first = split_from_first(vertices[a], vertices[b], vertices[c], vertices[d]);
      *face++ = {a, b, from_first ? c : d};
      *face++ = {c, d, from_first ? a : b};
    }
  }
  return true;
}

}  // namespace shadecast::sdf::meshing
