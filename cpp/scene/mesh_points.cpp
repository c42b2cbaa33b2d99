#include "scene/mesh_points.h"

#include <cmath>

namespace shadecast {

MeshPoints::MeshPoints(const Object& object)
    : space_(object.space()), tree_(object.triangles()->point_tree()) {
  if (space_.most_stretch <= space_.least_stretch * (1 + 1e-13)) return;
  const Eigen::Matrix3d matrix = object.world_from_object().linear() * (space_.least_stretch / tree_->scale);
  const Eigen::Matrix3d unit = matrix.colwise().normalized();
  // By Gershgorin's circles. It is 1 where the axes stay at right angles.
  const double square = 2 - (unit.transpose() * unit).cwiseAbs().rowwise().sum().maxCoeff();
  const double least = std::pow(space_.least_stretch / space_.most_stretch, 2);
  metric_.emplace().least_weight = static_cast<float>(least);
  for (int axis = 0; axis < 3; ++axis) {
    Eigen::RowVector3d::Map(metric_->matrix[axis].data()) = matrix.row(axis);
    metric_->axis_weights[axis] =
        static_cast<float>(square > 0.1 ? square * matrix.col(axis).squaredNorm() : least);
  }
}

mesh::Point MeshPoints::local(const Eigen::Vector3d& point) const {
  const auto along = [&](int axis) {
    return space_.local_from_world.point(axis, point.x(), point.y(), point.z());
  };
  return {along(0), along(1), along(2)};
}

mesh::Nearest MeshPoints::nearest(const Eigen::Vector3d& point, double limit) const {
  mesh::Nearest found =
      tree_->nearest(local(point), limit * space_.least_stretch, metric_ ? &*metric_ : nullptr);
  found.distance /= space_.least_stretch;
  return found;
}

void prepare_for_points(const Scene& scene, const Selection& selection) {
  const mesh::Triangles* last = nullptr;
  for (const Object& object : scene.objects()) {
    if (object.marched() || !selection.includes(object) || object.triangles() == last) continue;
    last = object.triangles();
    last->point_tree();
  }
}

std::vector<uint8_t> finite_lanes(const Column3<double>& points, int count) {
  std::vector<uint8_t> lanes(first_lanes(count).begin(), first_lanes(count).end());
  std::erase_if(lanes, [&](int i) { return !std::isfinite(points[0][i] + points[1][i] + points[2][i]); });
  return lanes;
}

}  // namespace shadecast
