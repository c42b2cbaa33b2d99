#include "light/casters.h"

#include "scene/scene.h"
#include "sdf/field.h"
#include "sdf/march/cone_occlusion.h"

namespace shadecast {

void Casters::trace(const Rays& rays, uint32_t layers, bool any_hit, Hits& hits) const {
  scene_.trace(rays, {.max_steps = max_steps_, .any_hit = any_hit}, hits, layers);
}

void Casters::transmit(const Rays& rays, uint32_t layers, Column<float>& share) const {
  Hits hits;
  trace(rays, layers, true, hits);
#pragma omp simd
  for (int i = 0; i < padded(rays.count); ++i)
    share[i] = static_cast<float>(hits.t[i]) < kInfinity ? 0.0F : 1.0F;
}

void Casters::advance_bundles(const Rays& rays, const Spread& spread, uint32_t layers, Column<double>& clear,
                              double sure_reach) const {
  std::fill_n(clear.begin(), padded(rays.count), kInfinity);
  scene_.visit([&](const PlainBox& box) { return any_bundle_meets(box, rays, spread); },
               [&](int index) {
                 if (scene_.objects()[index].casts_shadows_in(layers))
                   meet_bundles(index, rays, spread, clear, sure_reach);
               });
}

void Casters::meet_bundles(int index, const Rays& rays, const Spread& spread, Column<double>& clear,
                           double sure_reach) const {
  const Object& object = scene_.objects()[index];
  Column<double> reach = rays.t_min;
  if (!object.advance_bundles(rays, spread, reach)) return;
  const int count = rays.count;
  for (int i = 0; i < count; ++i) clear[i] = std::min(clear[i], reach[i]);

  if (sure_reach <= 0 || !object.marched() || !is_solid(index)) return;
  const auto& field = dynamic_cast<const sdf::Field&>(object.geometry());
  const float lipschitz = field.marched_field().lipschitz;
  // One that has not moved may have started inside, where rays meet nothing until they leave.
  for (int i = 0; i < count; ++i) reach[i] = reach[i] > 0 ? reach[i] : kInfinity;
  LocalRays cones;
  RayMap map;
  if (!std::isfinite(lipschitz) || !transform_cones_to_local(object.space(), rays, spread, reach, cones, map))
    return;
  Column<float> buried_at;
  sdf::find_cone_occlusion(*field.exact_program(), lipschitz, cones, buried_at);
  for (int i = 0; i < count; ++i) {
    if (buried_at[i] < kInfinity && map.offset[i] + buried_at[i] * map.scale[i] <= sure_reach * rays.t_max[i])
      clear[i] = -kInfinity;
  }
}

}  // namespace shadecast
