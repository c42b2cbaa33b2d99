// The triangle formulas on Highway's vectors, and loading their corners from a cluster. Highway includes this
// once for each target.
#if defined(SHADECAST_MESH_TRIANGLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_MESH_TRIANGLE_INL_H
#undef SHADECAST_MESH_TRIANGLE_INL_H
#else
#define SHADECAST_MESH_TRIANGLE_INL_H
#endif

#include <numbers>

#include "base/local_rays.h"
#include "base/vectors-inl.h"
#include "mesh/clusters.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;

#include "mesh/intersect/triangle_test-inl.h"
// The distances need its Corners.
#include "mesh/intersect/triangle_distance-inl.h"

using Axes = std::array<int, 3>;

// With read(values) as each coordinate, and the axes in the given order.
template <class Read>
HWY_INLINE Corners<Floats> corners_by(const Cluster& cluster, const Axes& axes, Read read) {
  const auto corner = [&](int index) HWY_ATTR {
    const auto& values = cluster.corners[index];
    return Vec3<Floats>{read(values[axes[0]]), read(values[axes[1]]), read(values[axes[2]])};
  };
  return {corner(0), corner(1), corner(2)};
}

HWY_INLINE Corners<Floats> corners_of(const Cluster& cluster, int first, const Axes& axes = {0, 1, 2}) {
  return corners_by(cluster, axes,
                    [&](const Ways<float>& values) HWY_ATTR { return hn::Load(kFloats, &values[first]); });
}

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
