#include "light/light.h"

#include "base/simd.h"
#include "light/shadow_map_lookup.h"
#include "light/shadow_sampling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "light/light.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "light/light_model-inl.h"

// Fills in the direction and the colour. `distance` is the light's, or -1 where it adds nothing.
bool attenuate(const Light& light, const Surfaces& surfaces, Incident& incident, Column<float>& distance) {
  const int lanes = padded(surfaces.count);
  for (int axis = 0; axis < 3; ++axis) {
    const Doubles vector = all_doubles(light.vector[axis]);
    for (int i = 0; i < lanes; i += kDoubleLanes)
      store(light.positional ? vector - load(surfaces.position[axis], i) : vector, incident.direction[axis],
            i);
  }
  constexpr hn::ScalableTag<uint32_t> kMasks;
  const auto layers = hn::Set(kMasks, light.layers);
  const LightParameters parameters = light;  // a copy, which the stores below cannot alias
  const Vec3<Floats> color = make_record(parameters).get(&LightParameters::color);
  Floats strongest = all(0);
  for (int i = 0; i < lanes; i += kLanes) {
    Floats strength = all(1), length = all(kInfinity);
    if (light.positional) {
      const LightSample sample =
          attenuate_light(make_record(parameters), load3(incident.direction.data(), i));
      store3(sample.direction, incident.direction.data(), i);
      length = sample.distance;
      strength = sample.attenuation;
    }
    const Mask apart = hn::RebindMask(kFloats, hn::And(load(surfaces.layers, i), layers) == hn::Zero(kMasks));
    strength = hn::IfThenZeroElse(apart, strength);
    store3(color * strength, incident.color.data(), i);
    store(hn::IfThenElse(strength > all(0), length, all(-1)), distance, i);
    strongest = hn::Max(strongest, strength);
  }
  return !hn::AllFalse(kFloats, strongest > all(0));
}

// Puts the points that face away in shadow, and marks them as settled. Returns whether any others are left.
bool shade_backs(const Surfaces& surfaces, Incident& incident, Column<float>& distance) {
  Floats furthest = all(-1);
  for (int i = 0; i < padded(surfaces.count); i += kLanes) {
    const Floats facing = load3(surfaces.normal.data(), i).dot(load3(incident.direction.data(), i));
    const Mask away = facing <= all(surfaces.wraps ? -kInfinity : 0);
    const Floats left = hn::IfThenElse(away, all(-1), load(distance, i));
    store(hn::IfThenZeroElse(away, all(1)), incident.visibility, i);
    store(left, distance, i);
    furthest = hn::Max(furthest, left);
  }
  return !hn::AllFalse(kFloats, furthest > all(0));
}

// Settles the points that the map covers. Returns whether any others need rays.
bool look_up(const ShadowMap& map, const Surfaces& surfaces, Incident& incident, Column<float>& distance) {
  Column<float> slice, lit;
  sample(map, {surfaces.position, &surfaces.normal, surfaces.count}, map.filter, slice, lit);
  Floats furthest = all(-1);
  for (int i = 0; i < padded(surfaces.count); i += kLanes) {
    const Floats left = hn::IfThenElse(load(slice, i) < all(0), load(distance, i), all(-1));
    store(hn::Min(load(incident.visibility, i), load(lit, i)), incident.visibility, i);
    store(left, distance, i);
    furthest = hn::Max(furthest, left);
  }
  return map.partial && !hn::AllFalse(kFloats, furthest > all(0));
}

void cast_hard(const Light& light, const Casters& casters, const Surfaces& surfaces,
               const Column<float>& distance, Incident& incident) {
  Rays rays;
  const int lanes = padded(surfaces.count);
  for (int i = 0; i < lanes; i += kDoubleLanes) {
    for (int axis = 0; axis < 3; ++axis) {
      store(load(surfaces.position[axis], i), rays.origin[axis], i);
      store(load_doubles(incident.direction[axis], i), rays.direction[axis], i);
    }
    store(all_doubles(0), rays.t_min, i);
    store(load_doubles(distance, i) * all_doubles(1.0 - kLightMargin), rays.t_max, i);
  }
  rays.footprint = surfaces.footprint;
  rays.tolerance = surfaces.tolerance;
  rays.count = surfaces.count;
  Column<float> share;
  casters.transmit(rays, light.shadows.layers, share);
  for (int i = 0; i < lanes; i += kLanes)
    store(load(incident.visibility, i) * load(share, i), incident.visibility, i);
}

}  // namespace

bool receive(const Light& light, const Casters& casters, const Surfaces& surfaces, Incident& incident) {
  Column<float> distance;
  if (!attenuate(light, surfaces, incident, distance)) return false;
  const Shadows& shadows = light.shadows;
  if (shadows.strength == 0) {
    incident.visibility.fill(1);
    return true;
  }
  if (shade_backs(surfaces, incident, distance) &&
      (!light.shadow_map || look_up(*light.shadow_map, surfaces, incident, distance))) {
    (shadows.radius > 0 ? find_soft_visibility : cast_hard)(light, casters, surfaces, distance, incident);
  }
  const Floats strength = all(shadows.strength);
  for (int i = 0; i < padded(surfaces.count); i += kLanes)
    store(apply_shadow_strength(load(incident.visibility, i), strength), incident.visibility, i);
  return true;
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(receive);

bool illuminate(const Light& light, const Casters& casters, const Surfaces& surfaces, Incident& incident) {
  return HWY_DYNAMIC_DISPATCH(receive)(light, casters, surfaces, incident);
}

}  // namespace shadecast
#endif
