// Building the tree. The queries are in point_queries.cpp.
#include "mesh/point_tree.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "base/threads.h"
#include "mesh/hash.h"
#include "mesh/triangles.h"

namespace shadecast::mesh {
namespace {

using Eigen::Vector3d;

Vector3d corner(const PointTree& tree, uint32_t face, int index) {
  return Vector3d(tree.corner(face, index).data());
}

// A hash of each edge that changes sign with its direction, so that the sum over a closed mesh is 0. It goes
// by position, which joins the faces of an STL file.
uint64_t edge_hashes(const PointTree& tree, uint32_t face) {
  std::array<uint64_t, 3> ends{};
  for (int index = 0; index < 3; ++index) {
    for (const double coordinate : tree.vertices[tree.faces[face][index]])
      ends[index] = mixed(ends[index] + std::bit_cast<uint64_t>(coordinate + 0.0) + 1);
  }
  uint64_t sum = 0;
  for (int index = 0; index < 3; ++index) {
    const uint64_t from = ends[index], to = ends[(index + 1) % 3];
    sum += mixed(from + 3 * to) - mixed(to + 3 * from);
  }
  return sum;
}

bool is_closed(const PointTree& tree) {
  std::atomic<uint64_t> unmatched = 0;
  parallel_for(std::ssize(tree.faces), 1 << 14, [&](int64_t begin, int64_t end) {
    uint64_t sum = 0;
    for (auto face = static_cast<uint32_t>(begin); face < end; ++face) sum += edge_hashes(tree, face);
    unmatched += sum;
  });
  return unmatched == 0;
}

// One child of a node, in full precision.
struct Patch {
  Box box;
  Vector3d centre = Vector3d::Zero(), area = Vector3d::Zero();
  double weight = 0, radius = 0, thickness = 0;

  // `centre` is a weighted sum until `settle`.
  void add(const Vector3d& part_centre, const Vector3d& part_area, double part_weight) {
    centre += part_weight * part_centre;
    area += part_area;
    weight += part_weight;
  }
  void settle() { centre = weight > 0 ? Vector3d(centre / weight) : box.center(); }
  Vector3d axis() const { return area.squaredNorm() > 0 ? area.normalized() : Vector3d::UnitZ(); }

  void store(PointTree::Node& node, size_t way) const {
    const Vector3d unit = axis();
    const double rounding = 2e-7 * (centre.lpNorm<1>() + radius);
    float extent = 0;
    for (int i = 0; i < 3; ++i) {
      node.low[i][way] = std::nextafter(static_cast<float>(box.min()[i]), -kInfinity);
      node.high[i][way] = std::nextafter(static_cast<float>(box.max()[i]), kInfinity);
      node.centre[i][way] = static_cast<float>(centre[i]);
      node.axis[i][way] = static_cast<float>(unit[i]);
      extent = std::max(extent, node.high[i][way] - node.low[i][way]);
    }
    node.radius[way] = static_cast<float>(radius + rounding);
    node.thickness[way] = static_cast<float>(thickness + rounding);
    node.area[way] = static_cast<float>(area.norm());
    node.rounding[way] = std::max(1e-5F * extent + static_cast<float>(rounding / 2), 1e-30F);
  }
};

Patch leaf_patch(const PointTree& tree, size_t leaf) {
  Patch patch;
  std::array<std::array<Vector3d, 3>, kWays> triangles;
  for (int i = 0; i < kWays; ++i) {
    for (int index = 0; index < 3; ++index)
      patch.box.extend(triangles[i][index] = corner(tree, (*tree.leaves)[leaf].faces[i], index));
    const auto& [a, b, c] = triangles[i];
    const Vector3d area = (b - a).cross(c - a) / 2;
    if (i < tree.leaves->triangles_in(leaf)) patch.add((a + b + c) / 3, area, area.norm());
  }
  patch.settle();
  const Vector3d axis = patch.axis();
  for (const auto& triangle : triangles) {
    for (const Vector3d& point : triangle) {
      patch.radius = std::max(patch.radius, (point - patch.centre).squaredNorm());
      patch.thickness = std::max(patch.thickness, std::abs(axis.dot(point - patch.centre)));
    }
  }
  patch.radius = std::sqrt(patch.radius);
  return patch;
}

Patch around(std::span<const Patch> leaves) {
  Patch patch;
  for (const Patch& leaf : leaves) {
    patch.box.extend(leaf.box);
    patch.add(leaf.centre, leaf.area, leaf.weight);
  }
  patch.settle();
  const Vector3d axis = patch.axis();
  for (const Patch& leaf : leaves) {
    const Vector3d offset = leaf.centre - patch.centre;
    const Vector3d corner = (leaf.box.max() - patch.centre).cwiseMax(patch.centre - leaf.box.min());
    patch.radius = std::max(patch.radius, std::min(offset.norm() + leaf.radius, corner.norm()));
    const double tilted = leaf.thickness + leaf.radius * axis.cross(leaf.axis()).norm();
    patch.thickness = std::max(patch.thickness, std::abs(axis.dot(offset)) + std::min(tilted, leaf.radius));
  }
  return patch;
}

size_t groups_of(size_t size, size_t count) { return (count + size - 1) / size; }

template <class T>
std::span<const T> group(const std::vector<T>& all, size_t size, size_t index) {
  return std::span(all).subspan(index * size, std::min(size, all.size() - index * size));
}

// A child that is missing is infinitely far away, and has no area.
std::vector<PointTree::Node> empty_level(size_t children) {
  PointTree::Node node{};
  node.low[0].fill(kInfinity);
  node.radius.fill(-1);
  return {groups_of(kWays, children), node};
}

}  // namespace

PointTree::PointTree(const Triangles& triangles)
    : vertices(triangles.vertices), faces(triangles.faces), leaves(triangles.clusters()) {
  const LocalFrame frame(triangles.bounds());
  Vector3d::Map(shift.data()) = frame.shift;
  scale = frame.scale;
  closed = is_closed(*this);
  if (leaves->size() == 0) return;
  std::vector<Patch> patches(leaves->size());
  levels.push_back(empty_level(patches.size()));
  parallel_for(std::ssize(patches), 512, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      patches[i] = leaf_patch(*this, i);
      patches[i].store(levels[0][i / kWays], i % kWays);
    }
  });
  for (size_t size = kWays; levels.back().size() > 1; size *= kWays) {
    const size_t children = levels.back().size();
    std::vector<Node>& level = levels.emplace_back(empty_level(children));
    parallel_for(static_cast<int64_t>(children), 64, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        around(group(patches, size, i)).store(level[i / kWays], i % kWays);
    });
  }
}

bool SideFinder::contains(const Point& point, double clearance) {
  if (!tree_.closed) return tree_.side_of(point).inside;
  const Eigen::Vector3f at = Vector3d(point.data()).cast<float>();
  const auto shrunk = [&](double radius) {
    return std::max(0.999F * static_cast<float>(radius) - 1e-6F * at.lpNorm<1>() - 1e-9F, 0.0F);
  };
  float radius = shrunk(clearance);
  int touched = -1;
#pragma omp simd reduction(max : touched)
  for (int i = 0; i < kRemembered; ++i) {
    const float x = centres_[0][i] - at.x(), y = centres_[1][i] - at.y(), z = centres_[2][i] - at.z(),
                reach = radii_[i] + radius;
    touched = std::max(touched, ((x * x + y * y + z * z < reach * reach) & (radii_[i] > 0)) ? i : -1);
  }
  const Side side = touched >= 0 ? Side{inside_[touched], 0} : tree_.side_of(point);
  radius = std::max(radius, shrunk(side.clearance));
  if (radius > 0) {
    for (int axis = 0; axis < 3; ++axis) centres_[axis][next_] = at[axis];
    radii_[next_] = radius;
    inside_[next_] = side.inside;
    next_ = (next_ + 1) % kRemembered;
  }
  return side.inside;
}

std::shared_ptr<const PointTree> Triangles::point_tree() const {
  if (auto known = point_tree_.get()) return known;
  auto tree = std::make_shared<const PointTree>(*this);
  point_tree_.set(tree);
  return tree;
}

}  // namespace shadecast::mesh
