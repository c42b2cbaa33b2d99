// How a lamp's triangles hang together.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace shadecast {

using FaceList = std::span<const std::array<uint32_t, 3>>;

// The edges, as their faces run along them, that no other face runs back along.
std::vector<std::array<uint32_t, 2>> find_outline(FaceList faces, size_t vertex_count);

// For each face, the lowest vertex of all that it is joined to.
std::vector<uint32_t> find_pieces(FaceList faces, size_t vertex_count);

}  // namespace shadecast
