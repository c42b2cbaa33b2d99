// Reading the point tree into vectors. Highway includes this once for each target.
#if defined(SHADECAST_MESH_POINT_TREE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_MESH_POINT_TREE_INL_H
#undef SHADECAST_MESH_POINT_TREE_INL_H
#else
#define SHADECAST_MESH_POINT_TREE_INL_H
#endif

#include "mesh/point_tree.h"
#include "mesh/triangle-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {

using Node = PointTree::Node;

HWY_INLINE Floats ways(const Ways<float>& values, int first) { return hn::Load(kFloats, &values[first]); }

HWY_INLINE Vec3<Floats> ways(const std::array<Ways<float>, 3>& values, int first) {
  return {ways(values[0], first), ways(values[1], first), ways(values[2], first)};
}

// A vector of faces in double precision, as seen from a point. Lanes past `count` repeat the last.
HWY_INLINE Corners<Doubles> exact_corners(const PointTree& tree, const uint32_t* faces, int count,
                                          const Point& point) {
  alignas(64) double values[3][3][kDoubleLanes];
  for (int lane = 0; lane < kDoubleLanes; ++lane) {
    const auto& face = tree.faces[faces[std::min(lane, count - 1)]];
    for (int index = 0; index < 3; ++index) {
      for (int axis = 0; axis < 3; ++axis) values[index][axis][lane] = tree.vertices[face[index]][axis];
    }
  }
  const auto corner = [&](int index) HWY_ATTR {
    const auto coordinate = [&](int axis) HWY_ATTR {
      return (hn::Load(kDoubles, values[index][axis]) - all_doubles(tree.shift[axis])) *
                 all_doubles(tree.scale) -
             all_doubles(point[axis]);
    };
    return Vec3<Doubles>{coordinate(0), coordinate(1), coordinate(2)};
  };
  return {corner(0), corner(1), corner(2)};
}

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
