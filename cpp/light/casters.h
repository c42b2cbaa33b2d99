// What stands in the way of light. Every shadow ray, occlusion ray and shadow-map ray goes through here.
#pragma once

#include "scene/rays.h"

namespace shadecast {

class Scene;

class Casters {
 public:
  Casters(const Scene& scene, int max_steps) : scene_(scene), max_steps_(max_steps) {}
  virtual ~Casters() = default;

  // Traces the objects that cast shadows in one of `layers`. With `any_hit` only hits.t < infinity counts,
  // and otherwise hits.t and hits.normal. An override may let rays through surfaces, but may add none.
  virtual void trace(const Rays& rays, uint32_t layers, bool any_hit, Hits& hits) const;

  // How much of the light along each ray gets past them, from 0 to 1.
  virtual void transmit(const Rays& rays, uint32_t layers, Column<float>& share) const;

  // Whether the object stops all the light that meets it.
  virtual bool is_solid(int /*index*/) const { return true; }

  // The t up to which each ray's bundle is surely clear; infinity if all of it is. It may be minus infinity
  // if every ray of the bundle is blocked within the share `sure_reach` of t_max. That takes for granted that
  // bundles which start past t = 0 start outside all solids.
  void advance_bundles(const Rays& rays, const Spread& spread, uint32_t layers, Column<double>& clear,
                       double sure_reach) const;

  // The same for one object. It only lowers `clear`.
  void meet_bundles(int index, const Rays& rays, const Spread& spread, Column<double>& clear,
                    double sure_reach) const;

  const Scene& scene() const { return scene_; }
  int max_steps() const { return max_steps_; }

 protected:
  const Scene& scene_;
  int max_steps_;
};

}  // namespace shadecast
