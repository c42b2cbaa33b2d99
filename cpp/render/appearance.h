// What shading reads from a mesh besides its shape.
#pragma once

#include "mesh/triangles.h"

namespace shadecast {

struct Appearance {
  using Colors = std::vector<std::array<float, 12>>;  // linear RGBA at each face's corners

  Appearance(std::shared_ptr<const mesh::Triangles> mesh, Colors corner_colors,
             std::vector<int32_t> materials_of_faces);

  // compute_terminator_offset() for a point of a face, in object space.
  Eigen::Vector3d bulge(size_t face, double u, double v, const Eigen::Vector3d& toward) const;

  std::shared_ptr<const mesh::Triangles> triangles;
  std::shared_ptr<const mesh::CornerNormals> normals;
  Colors colors;                        // or empty
  std::vector<int32_t> face_materials;  // or empty
  std::vector<std::array<float, 8>>
      uv_gradients;  // of u and of v over each face, each followed by 0; or empty
};

}  // namespace shadecast
