#include "render/appearance.h"

#include <stdexcept>

#include "base/threads.h"
#include "material/surface_attributes.h"

namespace shadecast {

Appearance::Appearance(std::shared_ptr<const mesh::Triangles> mesh, Colors corner_colors,
                       std::vector<int32_t> materials_of_faces)
    : triangles(std::move(mesh)),
      normals(triangles->shading_normals()),
      colors(std::move(corner_colors)),
      face_materials(std::move(materials_of_faces)),
      uv_gradients(triangles->uvs.size()) {
  for (const size_t size : {colors.size(), face_materials.size()}) {
    if (size != 0 && size != triangles->faces.size())
      throw std::logic_error("every face needs a colour and a material");
  }
  parallel_for(std::ssize(uv_gradients), 1 << 14, [&](int64_t begin, int64_t end) {
    for (int64_t face = begin; face < end; ++face) {
      const Eigen::Vector3d first = triangles->corner(face, 1) - triangles->corner(face, 0),
                            second = triangles->corner(face, 2) - triangles->corner(face, 0),
                            normal = first.cross(second);
      if (normal.squaredNorm() == 0) continue;
      const auto& uv = triangles->uvs[face];
      for (size_t axis = 0; axis < 2; ++axis) {
        const Eigen::Vector3d across = second * (uv[2 + axis] - uv[axis]) - first * (uv[4 + axis] - uv[axis]);
        Eigen::Vector3f::Map(&uv_gradients[face][4 * axis]) =
            (across.cross(normal) / normal.squaredNorm()).cast<float>();
      }
    }
  });
}

Eigen::Vector3d Appearance::bulge(size_t face, double u, double v, const Eigen::Vector3d& toward) const {
  const auto to_vec3 = [](const auto* xyz) { return scalar::Vec3<double>{xyz[0], xyz[1], xyz[2]}; };
  std::array<scalar::Vec3<double>, 3> corners{}, corner_normals{};
  for (int corner = 0; corner < 3; ++corner) {
    corners[corner] = to_vec3(triangles->corner(face, corner).data());
    corner_normals[corner] = to_vec3(&(*normals)[face][size_t{3} * corner]);
  }
  const auto [x, y, z] = compute_terminator_offset(corners, corner_normals, u, v, to_vec3(toward.data()));
  return {x, y, z};
}

}  // namespace shadecast
