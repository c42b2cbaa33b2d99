// What a scene needs from a mesh or a field.
#pragma once

#include <Eigen/Geometry>

#include "base/local_rays.h"

namespace shadecast {

using Box = Eigen::AlignedBox3d;

inline Box everywhere() {
  return {Eigen::Vector3d::Constant(-kInfinity), Eigen::Vector3d::Constant(kInfinity)};
}
inline bool is_finite(const Box& box) { return box.min().allFinite() && box.max().allFinite(); }

// Unlike Eigen's own, this copes with empty and with unbounded boxes.
inline Box transformed(const Eigen::Affine3d& matrix, const Box& box) {
  if (box.isEmpty()) return {};
  Box result(matrix.translation(), matrix.translation());
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const double weight = matrix(row, column);
      if (weight == 0) continue;
      result.min()[row] += weight * (weight > 0 ? box.min() : box.max())[column];
      result.max()[row] += weight * (weight > 0 ? box.max() : box.min())[column];
    }
  }
  return result;
}

// Immutable once built, so any number of threads may trace it.
class Geometry {
 public:
  virtual ~Geometry() = default;

  virtual void trace(const LocalRays& rays, const TraceOptions& options, LocalHits& hits) const = 0;

  // How far each cone can go without touching the surface; infinity if it never does.
  virtual void advance_cones(const LocalRays& cones, Column<float>& reach) const { reach = cones.start; }

  // Local space is the geometry's own choice, made so that float32 serves it well.
  Eigen::Affine3d local_from_object = Eigen::Affine3d::Identity();
  Box bounds;                  // local; holds the whole solid, and may be empty or unbounded
  Box focus;                   // local; the part worth pointing a camera at: finite or empty
  double feature = kInfinity;  // local; the size of the smallest part, where there is one
  bool marched = false;
};

}  // namespace shadecast
