#include "sdf/meshing/cases.h"

#include <bit>

namespace shadecast::sdf::meshing {
namespace {

// The edges whose two corners are among `corners`, or with `either`, those with at least one.
unsigned edges_at(unsigned corners, bool either) {
  unsigned edges = 0;
  for (int edge = 0; edge < 12; ++edge) {
    const unsigned count = (corners >> edge_start(edge) & 1) + (corners >> edge_end(edge) & 1);
    if (count >= (either ? 1 : 2)) edges |= 1U << edge;
  }
  return edges;
}

Case make_case(unsigned inside) {
  constexpr std::array<unsigned, 6> kFaceCorners{0x55, 0xAA, 0x33, 0xCC, 0x0F, 0xF0};
  const unsigned crossed = edges_at(inside, true) & ~edges_at(inside, false);
  std::array<unsigned, 12> joined{};  // for each edge, those on the same sheet
  const auto join = [&](unsigned edges) {
    unsigned all = edges;
    for (int edge = 0; edge < 12; ++edge) all |= (edges >> edge & 1) * joined[edge];
    for (int edge = 0; edge < 12; ++edge) joined[edge] |= (all >> edge & 1) * all;
  };
  const auto crossed_on = [&](int face) { return crossed & edges_at(kFaceCorners[face], false); };
  for (int face = 0; face < 6; ++face) {
    const unsigned edges = crossed_on(face);
    if (std::popcount(edges) == 2) join(edges);
    for (int corner = 0; corner < 8 && std::popcount(edges) == 4; ++corner)
      join(edges & edges_at(inside & kFaceCorners[face] & 1U << corner, true));
  }

  Case result{.edges_of_sheet{},
              .sheet_of_edge{},
              .sheets = 0,
              .crossings = static_cast<int8_t>(std::popcount(crossed)),
              .tunnel = -1};
  for (int edge = 0; edge < 12; ++edge) {
    const int first = std::countr_zero(joined[edge]);
    if (first == edge) result.edges_of_sheet[result.sheets++] = static_cast<uint16_t>(joined[edge]);
    result.sheet_of_edge[edge] = static_cast<int8_t>(first == edge  ? result.sheets - 1
                                                     : first < edge ? result.sheet_of_edge[first]
                                                                    : -1);
  }
  for (int8_t face = 0; face < 6; ++face) {
    for (const unsigned sheet : result.edges_of_sheet) {
      if (std::popcount(sheet & crossed_on(face)) == 4) result.tunnel = face;
    }
  }
  return result;
}

}  // namespace

const std::array<Case, 256> kCases = []() noexcept {
  std::array<Case, 256> cases{};
  for (unsigned inside = 0; inside < 256; ++inside) cases[inside] = make_case(inside);
  return cases;
}();

}  // namespace shadecast::sdf::meshing
