// A triangle mesh as the user gave it, in double precision.
#pragma once

#include <vector>

#include "base/cached.h"
#include "base/geometry.h"

namespace shadecast::mesh {

using CornerNormals = std::vector<std::array<float, 9>>;  // x, y and z at each face's corners

class Clusters;
class PointTree;

// Local space puts the mesh within the unit cube's reach of the origin, by a shift and a power of two, so
// that float32 keeps as much as it can of map coordinates and of any scale.
struct LocalFrame {
  explicit LocalFrame(const Box& bounds);

  Eigen::Affine3d local_from_object() const { return Eigen::Scaling(scale) * Eigen::Translation3d(-shift); }
  Eigen::Vector3d local(const Eigen::Vector3d& point) const { return (point - shift) * scale; }

  Eigen::Vector3d shift = Eigen::Vector3d::Zero();
  double scale = 1;
};

class Triangles {
 public:
  std::vector<std::array<double, 3>> vertices;  // finite
  std::vector<std::array<uint32_t, 3>> faces;   // in range
  std::vector<std::array<float, 6>> uvs;        // u and v at each face's corners, or empty
  CornerNormals normals;                        // as given: of any length, 0 where there is none; or empty
  double crease_angle = 0;                      // degrees; faces that meet at a wider angle keep a hard edge

  // Unit normals: the given ones, and elsewhere smooth between creases. They are worked out on first use, on
  // all threads, so ask before going parallel. Only a face without area has 0.
  std::shared_ptr<const CornerNormals> shading_normals() const;

  Eigen::Vector3d corner(size_t face, int index) const {
    return Eigen::Vector3d(vertices[faces[face][index]].data());
  }

  // Around the vertices that faces use.
  Box bounds() const;

  // Built on first use, on all threads, so ask before going parallel.
  std::shared_ptr<const Clusters> clusters() const;
  std::shared_ptr<const PointTree> point_tree() const;

  // One texture coordinate at the point with barycentric weights (1 - u - v, u, v), or 0 without any.
  float texture_coordinate(size_t face, int axis, float u, float v) const {
    return uvs.empty() ? 0
                       : (1 - u - v) * uvs[face][axis] + u * uvs[face][2 + axis] + v * uvs[face][4 + axis];
  }

 private:
  Cached<CornerNormals> shading_normals_;
  Cached<Box> bounds_;
  Cached<Clusters> clusters_;
  Cached<PointTree> point_tree_;
};

}  // namespace shadecast::mesh
