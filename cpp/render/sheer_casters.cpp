#include "render/sheer_casters.h"

#include "render/evaluator.h"
#include "render/walk.h"
#include "scene/scene.h"

namespace shadecast {

template <class Meet>
void SheerCasters::follow(const Rays& rays, uint32_t layers, bool any_hit, Hits& hits, Meet meet) const {
  const TraceOptions options{.max_steps = max_steps_, .any_hit = any_hit};
  hits.reset(rays.count, options);
  std::vector<std::pair<int, std::vector<uint8_t>>> sheer;
  const Palette& palette = *programs_->palette;
  scene_.along(rays, hits.t, {layers, true}, [&](int index, LaneList lanes) {
    if (palette.outfit(index).sheer)
      return void(sheer.emplace_back(index, std::vector(lanes.begin(), lanes.end())));
    scene_.objects()[index].trace(index, rays, rays.t_min, options, hits);
  });
  if (sheer.empty()) return;

  Evaluator evaluator(scene_, *programs_);
  std::fill_n(&evaluator.attributes[kScreenUv], 3, Column<float>{});
  for (auto& [index, lanes] : sheer) {
    const Outfit& outfit = palette.outfit(index);
    if (palette.materials[outfit.first_material].traits.role == Role::kVolume) continue;
    std::erase_if(lanes, [&](int i) { return !(rays.t_min[i] <= std::min(rays.t_max[i], hits.t[i])); });
    if (lanes.empty()) continue;
    Rays some;
    gather(rays, lanes, some);
    for (int k = 0; k < some.count; ++k) some.t_max[k] = std::min(some.t_max[k], hits.t[lanes[k]]);
    for (Walk walk(scene_, index, some, some.t_min, some.t_max, max_steps_); walk.next();) {
      Column<float> alpha;
      evaluator.load(some, walk.hits);
      evaluator.find_alpha(alpha);
      for (int k = 0; k < some.count; ++k) {
        const bool casts = alpha[k] > 0 && evaluator.material(k)->traits.role != Role::kMask;
        if (casts && meet(lanes[k], walk.hits, k, alpha[k])) walk.stop(k);
      }
    }
  }
}

void SheerCasters::trace(const Rays& rays, uint32_t layers, bool any_hit, Hits& hits) const {
  follow(rays, layers, any_hit, hits, [&](int i, const Hits& surfaces, int k, float alpha) {
    if (alpha < 0.5F) return false;
    hits.t[i] = any_hit ? -kInfinity : surfaces.t[k];
    hits.object[i] = surfaces.object[k];
    for (int axis = 0; axis < 3; ++axis) hits.normal[axis][i] = surfaces.normal[axis][k];
    return true;
  });
}

void SheerCasters::transmit(const Rays& rays, uint32_t layers, Column<float>& share) const {
  Hits hits;
  share.fill(1);
  follow(rays, layers, true, hits, [&](int i, const Hits&, int, float alpha) {
    share[i] *= 1 - alpha;
    if (share[i] < kNegligible) hits.t[i] = -kInfinity;
    return share[i] < kNegligible;
  });
  for (int i = 0; i < padded(rays.count); ++i) share[i] = hits.t[i] < kInfinity ? 0 : share[i];
}

}  // namespace shadecast
