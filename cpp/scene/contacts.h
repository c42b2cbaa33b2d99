// Points on surfaces, as queries record them. Normals, positions and the like follow only when asked for.
#pragma once

#include <optional>

#include "scene/scene.h"

namespace shadecast {

struct Contact {
  int32_t object = -1;     // an index into the scene's objects
  int32_t primitive = -1;  // -1 on a field
  double u = 0, v = 0;     // the weights of the face's second and third corner
};

// What cannot be found again from a Contact on a field.
struct FieldContact {
  std::array<double, 3> position;
  std::array<float, 3> normal;
  bool exhausted;
};

// Arrays with one row a query. `on_fields` is null in a scene without fields.
struct Contacts {
  Contact* all;
  FieldContact* on_fields;
};

enum class Attribute : uint8_t { kPosition, kNormal, kShadingNormal, kBarycentric, kUv };

// Writes three numbers for each row, or two for kUv.
template <class T>
void describe(const Scene& scene, const Contacts& contacts, int64_t count, Attribute attribute, T* results);

// Outward and of unit length, in the world.
Eigen::Vector3d face_normal(const Object& object, int32_t face);

// Embree found the triangle in float32. This meets it again in double, unless the ray grazes it.
void refine(const Object& object, const Rays& rays, int lane, Contact& contact, double& t);

template <class T>
Eigen::Vector3d vector_at(const Column3<T>& columns, int lane) {
  return {columns[0][lane], columns[1][lane], columns[2][lane]};
}

inline void set_vector(Column3<double>& columns, int lane, const Eigen::Vector3d& value) {
  for (int axis = 0; axis < 3; ++axis) columns[axis][lane] = value[axis];
}

inline FieldContact field_contact(const Eigen::Vector3d& position, const Eigen::Vector3d& normal) {
  FieldContact result{};
  Eigen::Vector3d::Map(result.position.data()) = position;
  Eigen::Vector3f::Map(result.normal.data()) = normal.cast<float>();
  return result;
}

}  // namespace shadecast
