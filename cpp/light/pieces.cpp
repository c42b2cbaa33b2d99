#include "light/pieces.h"

#include <algorithm>
#include <numeric>

namespace shadecast {

std::vector<std::array<uint32_t, 2>> find_outline(FaceList faces, size_t vertex_count) {
  // The ends of the edges that leave vertex v are ends[first[v]] up to ends[first[v + 1]].
  std::vector<size_t> first(vertex_count + 1);
  for (const auto& face : faces) {
    for (const uint32_t vertex : face) ++first[vertex];
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<uint32_t> ends(3 * faces.size());
  for (const auto& face : faces) {
    for (int corner = 0; corner < 3; ++corner) ends[--first[face[corner]]] = face[(corner + 1) % 3];
  }
  const auto leaving = [&](size_t vertex) {
    return std::span(ends).subspan(first[vertex], first[vertex + 1] - first[vertex]);
  };
  for (size_t vertex = 0; vertex < vertex_count; ++vertex) std::ranges::sort(leaving(vertex));
  std::vector<std::array<uint32_t, 2>> outline;
  for (uint32_t from = 0; from < vertex_count; ++from) {
    for (const uint32_t to : leaving(from)) {
      if (!std::ranges::binary_search(leaving(to), from)) outline.push_back({from, to});
    }
  }
  return outline;
}

std::vector<uint32_t> find_pieces(FaceList faces, size_t vertex_count) {
  std::vector<uint32_t> parent(vertex_count);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](uint32_t vertex) {
    while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
    return vertex;
  };
  for (const auto& face : faces) {
    const std::array roots{root(face[0]), root(face[1]), root(face[2])};
    for (const uint32_t each : roots) parent[each] = std::ranges::min(roots);
  }
  std::vector<uint32_t> pieces(faces.size());
  std::ranges::transform(faces, pieces.begin(), [&](const auto& face) { return root(face[0]); });
  return pieces;
}

}  // namespace shadecast
