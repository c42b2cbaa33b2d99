#include "mesh/distance.h"

#include <cmath>

#include "mesh/point_tree.h"

namespace shadecast::mesh {
namespace {

Eigen::Vector3d gradient(const PointTree& tree, const Point& point, const Nearest& found, double side) {
  if (found.face < 0) return Eigen::Vector3d::Zero();
  const auto corner = [&](int index) { return Eigen::Vector3d(tree.corner(found.face, index).data()); };
  const Eigen::Vector3d first = corner(1) - corner(0), second = corner(2) - corner(0);
  if (found.distance < kOnSurfaceDistance) return first.cross(second).normalized();
  return (Eigen::Vector3d(point.data()) - corner(0) - found.u * first - found.v * second) *
         (side / found.distance);
}

}  // namespace

Distance::Distance(std::shared_ptr<const Triangles> triangles)
    : Lookup(3, 1, 1), triangles_(std::move(triangles)), tree_(triangles_->point_tree()) {}

void Distance::sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const {
  SideFinder sides(*tree_);
  Point last{NAN, NAN, NAN};
  double value = 0;
  Eigen::Vector3d slope = Eigen::Vector3d::Zero();
  for (int i = 0; i < padded(count); ++i) {
    const Point point{in[0][i], in[1][i], in[2][i]};
    if (i < count && point != last) {
      last = point;
      const Nearest found = tree_->nearest(point, kInfinity, nullptr);
      const double side = found.face >= 0 && sides.contains(point, found.distance) ? -1 : 1;
      value = std::isnan(point[0] + point[1] + point[2]) ? NAN : side * found.distance;
      if (partials != nullptr) slope = gradient(*tree_, point, found, side);
    }
    out[0][i] = static_cast<float>(value);
    for (int axis = 0; axis < 3 && partials != nullptr; ++axis)
      partials[axis][i] = static_cast<float>(slope[axis]);
  }
}

// Across a hole the sign changes without passing through 0.
void Distance::run(const expr::IntervalColumn* in, expr::IntervalColumn* out, int count) const {
  Lookup::run(in, out, count);
  if (tree_->closed) return;
  const Box bounds = local_bounds();
  for (int i = 0; i < padded(count); ++i) {
    const Box cell(Eigen::Vector3d(in[0].low[i], in[1].low[i], in[2].low[i]),
                   Eigen::Vector3d(in[0].high[i], in[1].high[i], in[2].high[i]));
    if (!cell.intersects(bounds)) continue;
    out->high[i] = std::max(out->high[i], -out->low[i]);
    out->low[i] = -out->high[i];
  }
}

}  // namespace shadecast::mesh
