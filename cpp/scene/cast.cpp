#include "scene/cast.h"

#include <atomic>
#include <cmath>
#include <mutex>
#include <new>
#include <numeric>

#include "base/threads.h"
#include "scene/batches.h"

namespace shadecast {
namespace {

TraceOptions options_for(const RayArrays& arrays, bool any_hit) {
  return {.max_steps = arrays.settings.max_steps, .any_hit = any_hit, .details = !any_hit};
}

void read_rays(const RayArrays& arrays, const Batch& batch, Rays& rays) {
  rays.count = batch.count;
  batch.read(arrays.origins, rays.origin.data(), 3);
  batch.read(arrays.directions, rays.direction.data(), 3);
  batch.read(arrays.t_min, &rays.t_min, 1);
  batch.read(arrays.t_max, &rays.t_max, 1);
  arrays.settings.finish(rays);
}

// Calls use(batch, rays) on all threads.
template <class Use>
void for_each_batch_of(const Scene& scene, const RayArrays& arrays, const Use& use) {
  const auto read_and_use = [&](const Batch& batch) {
    Rays rays;
    read_rays(arrays, batch, rays);
    use(batch, rays);
  };
  for_each_batch(
      arrays.count, kBatch, [&] { return places_of_rays(arrays.origins, arrays.directions, scene.focus()); },
      std::cref(read_and_use));
}

Eigen::Vector3d position_at(const Rays& rays, int lane, double t) {
  return vector_at(rays.origin, lane) + t * vector_at(rays.direction, lane);
}

// Embree's own t is as good as a float32 can hold, unless the hit is near for the size of the mesh.
bool is_near(const Object& object, const Rays& rays, int lane, double t) {
  const double local_t = t * object.space().least_stretch;
  return local_t * local_t * vector_at(rays.direction, lane).squaredNorm() < 1e-4;
}

// From a few rays, spread so that no pattern in the array can hide from them.
double estimate_crossings(const Scene& scene, const RayArrays& arrays, size_t most) {
  constexpr int kSamples = 64;
  double sum = 0;
  for (int i = 0; i < kSamples; ++i) {
    Rays rays;
    read_rays(arrays,
              {static_cast<int64_t>(std::fmod(i * 0.618034, 1.0) * static_cast<double>(arrays.count)), 1},
              rays);
    sum += static_cast<double>(
        find_crossings(scene, rays, options_for(arrays, false), arrays.settings.selection, most).list.size());
  }
  return sum / kSamples * static_cast<double>(arrays.count);
}

}  // namespace

void RaySettings::finish(Rays& rays) const {
  rays.tolerance = epsilon ? Tolerance::fixed() : Tolerance{0, 1e-4, 1e-4};
  std::fill_n(rays.footprint.begin(), padded(rays.count), epsilon.value_or(kInfinity));
  std::fill(rays.t_max.begin() + rays.count, rays.t_max.begin() + padded(rays.count), -kInfinity);
}

template <class T>
void cast(const Scene& scene, const RayArrays& arrays, T* t, const Contacts& contacts) {
  const TraceOptions options = options_for(arrays, false);
  for_each_batch_of(scene, arrays, [&](const Batch& batch, const Rays& rays) {
    for (int i = 0; i < batch.count && batch.offsets != nullptr && !batch.woven; ++i) {
      __builtin_prefetch(t + batch.row(i), 1, 2);
      __builtin_prefetch(contacts.all + batch.row(i), 1, 2);
    }
    Hits hits;
    scene.trace(rays, options, hits, arrays.settings.selection);
    const Batch rows = batch;  // a copy, which the stores below cannot change
    Contact* const all = contacts.all;
    T* const ts = t;
    for (int i = 0; i < rows.count; ++i) {
      all[rows.row(i)] = {hits.object[i], hits.primitive[i], hits.u[i], hits.v[i]};
      ts[rows.row(i)] = static_cast<T>(hits.t[i]);
    }
    for (int i = 0; i < rows.count; ++i) {
      if (hits.primitive[i] < 0) continue;
      const Object& object = scene.objects()[hits.object[i]];
      double at = hits.t[i];
      if (!std::is_same_v<T, double> && !is_near(object, rays, i, at)) continue;
      refine(object, rays, i, all[rows.row(i)], at);
      ts[rows.row(i)] = static_cast<T>(std::clamp(at, rays.t_min[i], rays.t_max[i]));
    }
    for (int i = 0; i < rows.count && contacts.on_fields != nullptr; ++i) {
      FieldContact& contact = contacts.on_fields[rows.row(i)];
      if (hits.object[i] >= 0 && hits.primitive[i] < 0)
        contact = field_contact(position_at(rays, i, hits.t[i]), vector_at(hits.normal, i));
      contact.exhausted = hits.exhausted(i);
    }
  });
}

template void cast(const Scene&, const RayArrays&, float*, const Contacts&);
template void cast(const Scene&, const RayArrays&, double*, const Contacts&);

void occluded(const Scene& scene, const RayArrays& arrays, bool* results) {
  const TraceOptions options = options_for(arrays, true);
  for_each_batch_of(scene, arrays, [&](const Batch& batch, const Rays& rays) {
    Hits hits;
    scene.trace(rays, options, hits, arrays.settings.selection);
    for (int i = 0; i < rays.count; ++i) results[batch.row(i)] = hits.t[i] < kInfinity;
  });
}

AllCrossings::AllCrossings(const Scene& scene, const RayArrays& arrays, size_t most_bytes, int64_t* counts,
                           bool* exhausted) {
  const size_t most = most_bytes / (2 * sizeof(Entry) + (scene.has_fields() ? 2 * sizeof(FieldContact) : 0));
  const TraceOptions options = options_for(arrays, false);
  const auto trace_all = [&](const auto& keep) {
    std::atomic<size_t> total = 0;
    for_each_batch_of(scene, arrays, [&](const Batch& batch, const Rays& rays) {
      const Crossings found = find_crossings(scene, rays, options, arrays.settings.selection, most / 4);
      total += found.list.size();
      if (total > most) throw std::bad_alloc();
      keep(batch, rays, found);
    });
  };
  if (arrays.count > 8192) {
    // The system may promise memory that it does not have, so a doubtful job is counted before it is stored.
    const double share = estimate_crossings(scene, arrays, most / 4) / static_cast<double>(most);
    if (share > 0.5) trace_all([](const Batch&, const Rays&, const Crossings&) {});
  }
  std::mutex mutex;
  trace_all([&](const Batch& batch, const Rays& rays, const Crossings& found) {
    for (int i = 0; i < batch.count; ++i) {
      counts[batch.row(i)] = 0;
      exhausted[batch.row(i)] = found.exhausted[i];
    }
    Part part;
    part.entries.reserve(found.list.size());
    for (const Crossing& each : found.list) {
      ++counts[batch.row(each.ray)];
      part.entries.push_back({batch.row(each.ray), each.t, each.contact});
      if (each.contact.primitive >= 0) continue;
      part.on_fields.push_back(field_contact(position_at(rays, each.ray, each.t),
                                             Eigen::Vector3f(each.normal.data()).cast<double>()));
    }
    const std::scoped_lock lock(mutex);
    parts_.push_back(std::move(part));
  });
  starts_.resize(arrays.count + 1);
  std::partial_sum(counts, counts + arrays.count, starts_.begin() + 1);
}

template <class T>
void AllCrossings::write(T* t, const Contacts& contacts) const {
  parallel_for(std::ssize(parts_), 16, [&](int64_t begin, int64_t end) {
    for (const Part& part : std::span(parts_).subspan(begin, end - begin)) {
      auto on_field = part.on_fields.begin();
      int64_t row = -1, place = 0;
      for (const Entry& each : part.entries) {
        place = std::exchange(row, each.row) == each.row ? place + 1 : starts_[each.row];
        t[place] = static_cast<T>(each.t);
        contacts.all[place] = each.contact;
        if (each.contact.primitive < 0) contacts.on_fields[place] = *on_field++;
      }
    }
  });
}

template void AllCrossings::write(float*, const Contacts&) const;
template void AllCrossings::write(double*, const Contacts&) const;

}  // namespace shadecast
