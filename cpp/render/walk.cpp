#include "render/walk.h"

#include "base/scalar.h"
#include "base/threads.h"
#include "scene/scene.h"

namespace shadecast {
namespace scalar {
#include "scene/hit_iterator-inl.h"
}  // namespace scalar

double facing(const Rays& rays, const Hits& hits, int lane) {
  return compute_exit_rate(scalar::get_lane(rays.direction, lane), scalar::get_lane(hits.normal, lane));
}

double clearance(const Rays& rays, const Hits& hits, int lane) {
  return compute_hit_margin(scalar::get_lane(rays.direction, lane), scalar::get_lane(hits.normal, lane),
                            hits.error[lane], hits.t[lane]);
}

Walk::Walk(const Scene& scene, int object, const Rays& rays, const Column<double>& skip_to,
           const Column<double>& until, int max_steps)
    : scene_(scene),
      object_(object),
      options_{.max_steps = max_steps, .details = true},
      rays_(rays),
      skip_to_(skip_to) {
  rays_.t_max = until;
  hits.reset(rays.count, options_);
}

bool Walk::next() {
  checkpoint();
  const int lanes = padded(rays_.count);
  std::fill_n(hits.t.begin(), lanes, kInfinity);
  std::fill_n(hits.object.begin(), lanes, -1);
  const auto& object = scene_.objects()[object_];
  object.trace(object_, rays_, skip_to_, options_, hits);
  const bool spent = ++rounds_ > kMostSurfaces;
  bool any = false;
  for (int i = 0; i < lanes; ++i) {
    if (hits.object[i] < 0) {
      stop(i);
      continue;
    }
    const double margin = clearance(rays_, hits, i), side = facing(rays_, hits, i);
    const bool again =
        object.marched() && scalar::is_repeated_hit(hits.t[i], margin, side, last_facing_[i], skip_to_[i]);
    last_facing_[i] = side > 0 ? 1 : -1;
    skip_to_[i] = rays_.t_min[i] = hits.t[i] + margin;
    if (spent) hits.stalled_at[i] = std::min(hits.stalled_at[i], hits.t[i]);
    if (again) std::tie(hits.t[i], hits.object[i]) = std::pair(kInfinity, -1);
    any = true;
  }
  return any && !spent;
}

}  // namespace shadecast
