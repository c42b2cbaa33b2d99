#include "mesh/sampling.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "base/threads.h"
#include "mesh/hash.h"

namespace shadecast::mesh {

double sample_surface(const Triangles& triangles, int64_t count, uint64_t seed, const Samples& samples) {
  using Eigen::Vector3d;
  const auto edge = [&](int64_t face, int end) -> Vector3d {
    return triangles.corner(face, end) - triangles.corner(face, 0);
  };
  std::vector<double> running(triangles.faces.size());
  parallel_for(std::ssize(running), 1 << 14, [&](int64_t begin, int64_t end) {
    for (int64_t face = begin; face < end; ++face)
      running[face] = edge(face, 1).cross(edge(face, 2)).norm() / 2;
  });
  std::partial_sum(running.begin(), running.end(), running.begin());
  const double area = running.empty() ? 0 : running.back();
  if (count == 0) return area;
  if (area == 0) throw std::invalid_argument("cannot sample a mesh that has no area");

  auto stride = static_cast<int64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(stride, count) != 1) ++stride;
  parallel_for(count, 1 << 12, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const auto random = [&](int which) {
        return static_cast<double>(mixed(mixed(mixed(seed + 1) + 3 * row + which)) >> 11) * 0x1p-53;
      };
      const double share =
          (static_cast<double>(row * stride % count) + random(0)) / static_cast<double>(count);
      const int64_t face =
          std::ranges::upper_bound(running, std::min(share, 1 - 1e-15) * area) - running.begin();
      double u = random(1), v = random(2);
      if (u + v > 1) std::tie(u, v) = std::pair(1 - u, 1 - v);
      const Vector3d first = edge(face, 1), second = edge(face, 2);
      Vector3d::Map(samples.positions + 3 * row) = triangles.corner(face, 0) + (u * first + v * second);
      Vector3d::Map(samples.normals + 3 * row) = first.cross(second).normalized();
      Vector3d::Map(samples.weights + 3 * row) = Vector3d(1 - u - v, u, v);
      samples.faces[row] = static_cast<int32_t>(face);
    }
  });
  return area;
}

}  // namespace shadecast::mesh
