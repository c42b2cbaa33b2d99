#include "scene/object.h"

#include <Eigen/SVD>

namespace shadecast {
namespace {

Box with_margin(const Box& box) {
  if (box.isEmpty()) return box;
  const auto size = [](const Eigen::Vector3d& corner) {
    return corner.array().isFinite().select(corner.array().abs(), 0).maxCoeff();
  };
  const double margin = 4 * kRelativeNoise * std::max(size(box.min()), size(box.max())) + 1e-30;
  return {box.min().array() - margin, box.max().array() + margin};
}

}  // namespace

Object::Object(std::shared_ptr<const Geometry> geometry, const Eigen::Affine3d& world_from_object,
               int32_t object_id, uint32_t layer_mask, bool casts_shadows)
    : id(object_id),
      layers(layer_mask),
      cast_shadows(casts_shadows),
      geometry_(std::move(geometry)),
      surface_(dynamic_cast<const mesh::Surface*>(geometry_.get())),
      world_from_object_(world_from_object),
      object_from_world_(world_from_object.inverse()) {
  if (surface_ != nullptr) triangles_ = &surface_->triangles();
  const Eigen::Affine3d local_from_world = geometry_->local_from_object * object_from_world_;
  const Eigen::Affine3d world_from_local = world_from_object * geometry_->local_from_object.inverse();
  const Eigen::Vector3d stretches =
      Eigen::JacobiSVD<Eigen::Matrix3d>(local_from_world.linear()).singularValues();
  const Box local_bounds = with_margin(geometry_->bounds);
  // A ray may start kMaxKeptOriginDistance from a mesh, and rounding over that length must not carry it past
  // a face.
  const double slack = geometry_->marched ? 0 : 8 * kRelativeNoise * kMaxKeptOriginDistance;
  const Box clipping{local_bounds.min().array() - slack, local_bounds.max().array() + slack};
  space_ = {plain(local_from_world), plain(clipping),   stretches[2], stretches[0],
            geometry_->feature,      geometry_->marched};
  space_.update_derived_members();
  bounds = transformed(world_from_local, local_bounds);
  focus = transformed(world_from_local, geometry_->focus);
}

void Object::trace(int index, const Rays& rays, const Column<double>& skip_to, const TraceOptions& options,
                   Hits& hits) const {
  LocalRays local;
  RayMap map;
  if (!transform_rays_to_local(space_, rays, skip_to, hits.t, local, map)) return;
  LocalHits found;
  geometry_->trace(local, options, found);
  merge_hits(space_, index, rays, map, found, options, hits);
}

bool Object::advance_bundles(const Rays& rays, const Spread& spread, Column<double>& skip_to) const {
  LocalRays cones;
  RayMap map;
  if (!transform_cones_to_local(space_, rays, spread, skip_to, cones, map)) return false;
  Column<float> reach;
  geometry_->advance_cones(cones, reach);
  bool any = false;
  for (int i = 0; i < rays.count; ++i) {
    const bool touches = reach[i] < kInfinity && cones.end[i] >= 0;
    skip_to[i] = touches ? map.offset[i] + reach[i] * map.scale[i] : kInfinity;
    any |= touches;
  }
  return any;
}

}  // namespace shadecast
