// A mesh or a field, placed in the world.
#pragma once

#include <memory>

#include "base/geometry.h"
#include "mesh/surface.h"
#include "scene/ray_transform.h"

namespace shadecast {

class Object {
 public:
  // `world_from_object` must be invertible.
  Object(std::shared_ptr<const Geometry> geometry, const Eigen::Affine3d& world_from_object,
         int32_t object_id, uint32_t layer_mask, bool casts_shadows);

  // Updates `hits` where this object, which is number `index` in its scene, is nearer. Rays are known to meet
  // nothing of it before `skip_to`.
  void trace(int index, const Rays& rays, const Column<double>& skip_to, const TraceOptions& options,
             Hits& hits) const;

  // Moves `skip_to` up to where each ray's bundle may first touch the object: infinity if it never does.
  // Returns false if none does.
  bool advance_bundles(const Rays& rays, const Spread& spread, Column<double>& skip_to) const;

  bool casts_shadows_in(uint32_t mask) const { return cast_shadows && (layers & mask) != 0; }
  bool marched() const { return space_.marched; }
  const Geometry& geometry() const { return *geometry_; }
  const mesh::Surface* surface() const { return surface_; }        // null for a field
  const mesh::Triangles* triangles() const { return triangles_; }  // likewise
  const LocalSpace& space() const { return space_; }
  const Eigen::Affine3d& world_from_object() const { return world_from_object_; }
  const Eigen::Affine3d& object_from_world() const { return object_from_world_; }

  // Starts fetching all that tracing reads.
  void prefetch() const {
    for (const auto* line = reinterpret_cast<const char*>(&id);
         line < reinterpret_cast<const char*>(&world_from_object_); line += 64)
      __builtin_prefetch(line);
  }

  Box bounds, focus;  // as in Geometry, but in the world
  int32_t id;
  uint32_t layers;
  bool cast_shadows;

 private:
  std::shared_ptr<const Geometry> geometry_;
  const mesh::Triangles* triangles_ = nullptr;
  const mesh::Surface* surface_;
  LocalSpace space_{};
  Eigen::Affine3d world_from_object_, object_from_world_;
};

inline PlainBox plain(const Box& box) {
  return {{box.min().x(), box.min().y(), box.min().z()}, {box.max().x(), box.max().y(), box.max().z()}};
}

}  // namespace shadecast
