#include "scene/contacts.h"

#include <unordered_map>

#include "base/threads.h"

namespace shadecast {
namespace {

using Eigen::Vector3d;

// From a normal in object space, of any length.
Vector3d world_normal(const Object& object, const Vector3d& normal) {
  return (object.object_from_world().linear().transpose() * normal).normalized();
}

using NormalsByMesh = std::unordered_map<const mesh::Triangles*, std::shared_ptr<const mesh::CornerNormals>>;

NormalsByMesh shading_normals(const Scene& scene, const Contact* contacts, int64_t count) {
  NormalsByMesh normals;
  int32_t last = -1;
  for (const Contact& each : std::span(contacts, count)) {
    if (each.primitive < 0 || std::exchange(last, each.object) == each.object) continue;
    const mesh::Triangles* triangles = scene.objects()[each.object].triangles();
    if (!normals.contains(triangles)) normals[triangles] = triangles->shading_normals();
  }
  return normals;
}

Vector3d on_mesh(const Object& object, const Contact& contact, Attribute attribute,
                 const NormalsByMesh& normals) {
  const mesh::Triangles& triangles = *object.triangles();
  const auto [index, face, u, v] = contact;
  Vector3d weights(1 - u - v, u, v);
  switch (attribute) {
    case Attribute::kPosition: {
      const Vector3d corner = triangles.corner(face, 0);
      return object.world_from_object() *
             (corner + (u * (triangles.corner(face, 1) - corner) + v * (triangles.corner(face, 2) - corner)));
    }
    case Attribute::kShadingNormal: {
      const Vector3d blend =
          Eigen::Matrix3f::Map((*normals.at(&triangles))[face].data()).cast<double>() * weights;
      return blend.isZero(1e-6) ? face_normal(object, face) : world_normal(object, blend);
    }
    case Attribute::kUv: {
      if (triangles.uvs.empty()) return Vector3d::Zero();
      const Eigen::Vector2d uv =
          Eigen::Matrix<float, 2, 3>::Map(triangles.uvs[face].data()).cast<double>() * weights;
      return {uv.x(), uv.y(), 0};
    }
    case Attribute::kNormal: return face_normal(object, face);
    case Attribute::kBarycentric: break;
  }
  return weights;
}

Vector3d on_field(const FieldContact& contact, Attribute attribute) {
  if (attribute == Attribute::kPosition) return Vector3d(contact.position.data());
  if (attribute == Attribute::kBarycentric || attribute == Attribute::kUv) return Vector3d::Zero();
  return Eigen::Vector3f(contact.normal.data()).cast<double>();
}

}  // namespace

template <class T>
void describe(const Scene& scene, const Contacts& contacts, int64_t count, Attribute attribute, T* results) {
  const int columns = attribute == Attribute::kUv ? 2 : 3;
  const NormalsByMesh normals =
      shading_normals(scene, contacts.all, attribute == Attribute::kShadingNormal ? count : 0);
  const Vector3d missing = Vector3d::Constant(attribute == Attribute::kPosition ? kInfinity : 0);
  parallel_for(count, 1 << 13, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const Contact& contact = contacts.all[row];
      const Vector3d value = contact.object < 0 ? missing
                             : contact.primitive < 0
                                 ? on_field(contacts.on_fields[row], attribute)
                                 : on_mesh(scene.objects()[contact.object], contact, attribute, normals);
      for (int axis = 0; axis < columns; ++axis) results[columns * row + axis] = static_cast<T>(value[axis]);
    }
  });
}

template void describe(const Scene&, const Contacts&, int64_t, Attribute, float*);
template void describe(const Scene&, const Contacts&, int64_t, Attribute, double*);

Vector3d face_normal(const Object& object, int32_t face) {
  const mesh::Triangles& triangles = *object.triangles();
  const Vector3d corner = triangles.corner(face, 0);
  return world_normal(object, (triangles.corner(face, 1) - corner).cross(triangles.corner(face, 2) - corner));
}

void refine(const Object& object, const Rays& rays, int lane, Contact& contact, double& t) {
  const mesh::Triangles& triangles = *object.triangles();
  const Vector3d corner = triangles.corner(contact.primitive, 0),
                 first = triangles.corner(contact.primitive, 1) - corner,
                 second = triangles.corner(contact.primitive, 2) - corner;
  const Vector3d direction = object.object_from_world().linear() * vector_at(rays.direction, lane);
  // From the rough hit, so that a distant origin costs the weights no accuracy.
  const Vector3d near = object.object_from_world() * vector_at(rays.origin, lane) - corner + t * direction;
  const Vector3d normal = first.cross(second), swept = near.cross(direction);
  const double inverse = -1 / normal.dot(direction), correction = normal.dot(near) * inverse;
  const double local = correction * object.geometry().local_from_object(0, 0);
  if (!(local * local * direction.squaredNorm() < 1e-6)) return;
  t += correction;
  contact.u = second.dot(swept) * inverse;
  contact.v = -first.dot(swept) * inverse;
}

}  // namespace shadecast
