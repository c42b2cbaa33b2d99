// A placed mesh, as seen from points in the world.
#pragma once

#include "mesh/point_tree.h"
#include "scene/contacts.h"

namespace shadecast {

class MeshPoints {
 public:
  explicit MeshPoints(const Object& object);

  mesh::Point local(const Eigen::Vector3d& point) const;

  // As in PointTree, but with the limit and the distance in world units.
  mesh::Nearest nearest(const Eigen::Vector3d& point, double limit) const;

  const mesh::PointTree& tree() const { return *tree_; }

 private:
  const LocalSpace& space_;
  std::shared_ptr<const mesh::PointTree> tree_;
  std::optional<mesh::Metric> metric_;
};

// Builds the trees that are still missing, which cannot be shared out once the queries run in parallel.
void prepare_for_points(const Scene& scene, const Selection& selection);

// Those of the first `count` points that are finite.
std::vector<uint8_t> finite_lanes(const Column3<double>& points, int count);

}  // namespace shadecast
