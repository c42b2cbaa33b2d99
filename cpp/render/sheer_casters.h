// Shadow casters that light can pass through, as their materials say.
#pragma once

#include "light/casters.h"
#include "render/palette.h"

namespace shadecast {

class SheerCasters final : public Casters {
 public:
  SheerCasters(const Scene& scene, int max_steps, std::shared_ptr<const Programs> programs)
      : Casters(scene, max_steps), programs_(std::move(programs)) {}

  // A surface blocks a ray if it is at least half opaque there.
  void trace(const Rays& rays, uint32_t layers, bool any_hit, Hits& hits) const override;

  void transmit(const Rays& rays, uint32_t layers, Column<float>& share) const override;

  bool is_solid(int index) const override { return !programs_->palette->outfit(index).sheer; }

  const std::shared_ptr<const Programs>& get_programs() const { return programs_; }

 private:
  // Traces the solid casters into `hits`, and then calls meet(lane, surfaces, alpha) at each surface of the
  // others that is nearer, until it returns true for that ray.
  template <class Meet>
  void follow(const Rays& rays, uint32_t layers, bool any_hit, Hits& hits, Meet meet) const;

  std::shared_ptr<const Programs> programs_;
};

}  // namespace shadecast
