// Materials at a hit, in emitted code.
#pragma once

#include "cuda/scene_kernel.h"

namespace shadecast::cuda {

#include "material/surface_attributes-inl.h"

struct ShadingPoint {
  WorldRay ray;
  WorldHit hit;
  std::array<Floats, 2> screen_uv;
};

// The values of a material's inputs. Those that were not asked for are unassigned.
using InputValues = std::array<Floats, kInputCount>;

InputValues compute_inputs(const SceneKernel& kernel, const ShadingPoint& point, InputSet inputs,
                           Floats openness);

inline Vec3<Floats> get_vec3(const InputValues& values, Input first) {
  return {values[first], values[first + 1], values[first + 2]};
}

std::array<Floats, 2> compute_uv(const SceneKernel& kernel, const WorldHit& hit);

// compute_terminator_offset() in the world, for a hit on a mesh, on the side of `face_normal`.
Vec3<Doubles> compute_world_terminator_offset(const SceneKernel& kernel, const WorldHit& hit,
                                              const Vec3<Floats>& face_normal);

class MaterialRecord {
 public:
  MaterialRecord(const SceneKernel& kernel, const WorldHit& hit);

  template <class Member>
  auto get_trait(Member Traits::* member) const {
    return record_.at(&DeviceMaterial::traits).get(member);
  }
  Mask has_role(Role role) const { return get_trait(&Traits::role) == static_cast<int32_t>(role); }
  Mask passes_stencil(Ints stencil) const;  // Traits::shows_in

  // Emits body(group) for each group that has this use, and runs the one of this material.
  void switch_group(bool GroupUse::* use, const std::function<void(int)>& body) const;

  // `carried` are the results of the surface stage, which the light stage reads.
  std::vector<Floats> run_stage(const Stage& stage, const ProgramSlot& slot, const InputValues& inputs,
                                const std::vector<Floats>& carried = {}) const;

 private:
  const SceneKernel& kernel_;
  Record<DeviceMaterial> record_;
};

// From 0 to 1.
Floats evaluate_alpha(const SceneKernel& kernel, const ShadingPoint& point, bool for_shadow);

// RGB and density.
std::array<Floats, 4> evaluate_volume(const SceneKernel& kernel, const ShadingPoint& point);

}  // namespace shadecast::cuda
