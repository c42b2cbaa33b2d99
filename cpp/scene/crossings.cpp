#include "scene/crossings.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

#include "base/threads.h"

namespace shadecast {
namespace {

// One object, and the rays of a batch that may meet it.
struct Meeting {
  const Object& object;
  int index;
  LaneList lanes;
  const TraceOptions& options;
  size_t most;

  void cross_mesh(const Rays& rays, Crossings& found) const {
    LocalRays local;
    RayMap map;
    if (!transform_rays_to_local(object.space(), rays, rays.t_min, rays.t_max, local, map)) return;
    for (const mesh::LocalCrossing& each : object.surface()->crossings(local, most)) {
      const int i = each.ray;
      Crossing crossing{lanes[i],
                        static_cast<float>(each.error / object.space().least_stretch),
                        map.offset[i] + each.t * map.scale[i],
                        {index, each.primitive, each.u, each.v},
                        {}};
      refine(object, rays, i, crossing.contact, crossing.t);
      if (crossing.t < rays.t_min[i] || crossing.t > rays.t_max[i]) continue;
      Eigen::Vector3f::Map(crossing.normal.data()) = face_normal(object, each.primitive).cast<float>();
      found.list.push_back(crossing);
    }
  }

  // Marches on from just past each hit. If that is too little, the same surface is met again, facing the same
  // way, and the next try goes further.
  void cross_field(Rays& rays, Crossings& found) const {
    const TraceOptions march{.max_steps = options.max_steps, .details = true};
    std::array<double, kBatch> facing{}, stride{}, steps{};
    for (bool any = true; any;) {
      checkpoint();
      if (found.list.size() > most) throw std::bad_alloc();
      Hits hits;
      hits.reset(rays.count, march);
      object.trace(index, rays, rays.t_min, march, hits);
      any = false;
      for (int i = 0; i < rays.count; ++i) {
        steps[i] += hits.steps[i] + 1;
        const bool hit = hits.object[i] >= 0,
                   spent = hits.exhausted(i) || (hit && steps[i] > options.max_steps);
        found.exhausted[lanes[i]] |= spent;
        if (!hit || spent) {
          rays.t_max[i] = -kInfinity;
          continue;
        }
        any = true;
        const Eigen::Vector3d direction = vector_at(rays.direction, i);
        const double now = direction.dot(vector_at(hits.normal, i));
        if (now * facing[i] >= 0 && hits.t[i] - rays.t_min[i] < 64 * stride[i]) {
          stride[i] *= 4;
        } else {
          found.list.push_back({lanes[i],
                                hits.error[i],
                                hits.t[i],
                                {index},
                                {hits.normal[0][i], hits.normal[1][i], hits.normal[2][i]}});
          facing[i] = now;
          stride[i] = hits.error[i] / 8 / std::max(std::abs(now), 0.1 * direction.norm()) +
                      1e-15 * std::abs(hits.t[i]);
        }
        rays.t_min[i] = hits.t[i] + stride[i];
      }
    }
  }
};

void sort_by_ray_and_depth(std::vector<Crossing>& list) {
  std::array<size_t, kBatch + 1> starts{};
  for (const Crossing& each : list) ++starts[each.ray];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Crossing> sorted(list.size());
  for (const Crossing& each : list) sorted[--starts[each.ray]] = each;
  for (int ray = 0; ray < kBatch; ++ray) {
    std::ranges::sort(
        std::span(sorted).subspan(starts[ray], starts[ray + 1] - starts[ray]), {},
        [](const Crossing& each) { return std::tie(each.t, each.contact.object, each.contact.primitive); });
  }
  list = std::move(sorted);
}

}  // namespace

Crossings find_crossings(const Scene& scene, const Rays& rays, const TraceOptions& options,
                         const Selection& selection, size_t most) {
  Crossings found;
  scene.along(rays, rays.t_max, selection, [&](int index, LaneList lanes) {
    Rays some;
    gather(rays, lanes, some);
    const Meeting meeting{scene.objects()[index], index, lanes, options, most};
    meeting.object.marched() ? meeting.cross_field(some, found) : meeting.cross_mesh(some, found);
    if (found.list.size() > most) throw std::bad_alloc();
  });
  sort_by_ray_and_depth(found.list);
  return found;
}

}  // namespace shadecast
