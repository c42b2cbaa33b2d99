// Shading normals for a mesh that came without any.
#include <tbb/parallel_sort.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "base/threads.h"
#include "mesh/triangles.h"

namespace shadecast::mesh {
namespace {

// Gives vertices at one position one number, which joins the faces of an STL file or across a UV seam.
std::vector<uint32_t> weld(const std::vector<std::array<double, 3>>& vertices) {
  std::vector<std::pair<std::array<double, 3>, uint32_t>> sorted(vertices.size());
  for (uint32_t i = 0; i < vertices.size(); ++i) sorted[i] = {vertices[i], i};
  run_in_arena([&] { tbb::parallel_sort(sorted); });
  std::vector<uint32_t> place(vertices.size());
  for (size_t i = 0, first = 0; i < sorted.size(); ++i) {
    if (sorted[i].first != sorted[first].first) first = i;
    place[sorted[i].second] = sorted[first].second;
  }
  return place;
}

// The corners that meet at one place. Those joined by edges that are not creases share a normal.
class Fan {
 public:
  Fan(const Triangles& mesh, const std::vector<uint32_t>& place)
      : mesh_(mesh), place_(place), crease_(std::cos(mesh.crease_angle * std::numbers::pi / 180)) {}

  void smooth(std::span<const size_t> corners, CornerNormals& normals) {
    wedges_.clear();
    spokes_.clear();
    for (const size_t corner : corners) add(corner / 3, static_cast<int>(corner % 3));
    std::ranges::sort(spokes_);
    for (size_t i = 1; i < spokes_.size(); ++i) {
      const auto [end, a] = spokes_[i - 1];
      const auto [other_end, b] = spokes_[i];
      if (end != other_end || wedges_[a].unit.dot(wedges_[b].unit) < crease_ - 1e-12) continue;
      const size_t kept = group(a), joined = group(b);
      if (kept == joined) continue;
      wedges_[kept].sum += wedges_[joined].sum;
      wedges_[joined].group = kept;
    }
    for (size_t i = 0; i < corners.size(); ++i) {
      const Eigen::Vector3d& sum = wedges_[group(i)].sum;
      Eigen::Vector3f::Map(&normals[corners[i] / 3][corners[i] % 3 * 3]) =
          (sum.dot(wedges_[i].unit) > 0 ? sum.normalized() : wedges_[i].unit).cast<float>();
    }
  }

 private:
  struct Wedge {
    Eigen::Vector3d unit, sum;
    size_t group;
  };

  // Weighting by area keeps a wide face flat beside a fillet; by angle, whichever way its quads were split.
  void add(size_t face, int index) {
    const int next = (index + 1) % 3, last = (index + 2) % 3;
    const Eigen::Vector3d apex = mesh_.corner(face, index);
    const Eigen::Vector3d a = mesh_.corner(face, next) - apex, b = mesh_.corner(face, last) - apex;
    const Eigen::Vector3d area = a.cross(b);
    for (const int end : {next, last}) {
      if (!area.isZero(0)) spokes_.emplace_back(place_[mesh_.faces[face][end]], wedges_.size());
    }
    wedges_.push_back({area.normalized(), area * std::atan2(area.norm(), a.dot(b)), wedges_.size()});
  }

  size_t group(size_t wedge) {
    while (wedges_[wedge].group != wedge) wedge = wedges_[wedge].group = wedges_[wedges_[wedge].group].group;
    return wedge;
  }

  const Triangles& mesh_;
  const std::vector<uint32_t>& place_;
  double crease_;
  std::vector<Wedge> wedges_;
  std::vector<std::pair<uint32_t, size_t>> spokes_;  // the place at an edge's far end, and its wedge
};

CornerNormals smoothed(const Triangles& mesh) {
  const std::vector<uint32_t> place = weld(mesh.vertices);
  const auto place_of = [&](size_t corner) { return place[mesh.faces[corner / 3][corner % 3]]; };
  std::vector<size_t> starts(place.size() + 1), corners(3 * mesh.faces.size());
  for (size_t corner = 0; corner < corners.size(); ++corner) ++starts[place_of(corner)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (size_t corner = 0; corner < corners.size(); ++corner) corners[--starts[place_of(corner)]] = corner;

  CornerNormals normals(mesh.faces.size());
  parallel_for(std::ssize(place), 4096, [&](int64_t begin, int64_t end) {
    Fan fan(mesh, place);
    for (int64_t i = begin; i < end; ++i)
      fan.smooth(std::span(corners).subspan(starts[i], starts[i + 1] - starts[i]), normals);
  });
  return normals;
}

}  // namespace

std::shared_ptr<const CornerNormals> Triangles::shading_normals() const {
  if (auto known = shading_normals_.get()) return known;
  const auto missing = [](const float* normal) { return Eigen::Vector3f::Map(normal).isZero(0); };
  const bool complete = !normals.empty() && std::ranges::none_of(normals, [&](const auto& face) {
    return missing(&face[0]) || missing(&face[3]) || missing(&face[6]);
  });
  auto result = std::make_shared<CornerNormals>(complete ? normals : smoothed(*this));
  for (size_t corner = 0; corner < 3 * normals.size(); ++corner) {
    const float* given = &normals[corner / 3][corner % 3 * 3];
    if (missing(given)) continue;
    Eigen::Vector3f::Map(&(*result)[corner / 3][corner % 3 * 3]) =
        Eigen::Vector3f::Map(given).cast<double>().normalized().cast<float>();
  }
  shading_normals_.set(result);
  return result;
}

}  // namespace shadecast::mesh
