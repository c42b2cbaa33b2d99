#include "light/shadow_sampling.h"

#include <cmath>
#include <numbers>

#include "base/simd.h"
#include "base/threads.h"
#include "light/fan_cones.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "light/shadow_sampling.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "geometry/simd_rays-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace simd_rays::HWY_NAMESPACE;

#include "light/clearance-inl.h"
#include "light/light_model-inl.h"

// compute_spiral_azimuth, from a table for the usual sample counts.
Azimuth get_spiral_azimuth(int sample) {
  static const auto kTable = [] {
    std::array<Azimuth, 64> table{};
    for (int i = 0; i < std::ssize(table); ++i) table[i] = compute_spiral_azimuth(i);
    return table;
  }();
  return sample < std::ssize(kTable) ? kTable[sample] : compute_spiral_azimuth(sample);
}

// One ray for each of a vector of points.
struct DirectionSample {
  PolarSample polar;
  Floats t_min;  // minus infinity for a ray that is known to be blocked
};

// Gathers the vectors of rays that have a way to go into full batches, and sums the weight that is blocked.
class Queue {
 public:
  Queue(const Casters& casters, uint32_t layers, const Tolerance& tolerance)
      : casters_(casters), layers_(layers) {
    rays_.tolerance = tolerance;
    rays_.count = 0;
  }

  // Rays for the fans from `lane` on.
  HWY_INLINE void add(int lane, const Column3<double>& origins, const Column<float>& footprints,
                      const Vec3<Floats>& direction, Floats t_min, Floats t_max, Floats weight) {
    const int at = rays_.count;
    for (int i = 0; i < kLanes; i += kDoubleLanes)
      store3(load3(origins.data(), lane + i), rays_.origin.data(), at + i);
    widen(direction.x, rays_.direction[0]);
    widen(direction.y, rays_.direction[1]);
    widen(direction.z, rays_.direction[2]);
    widen(t_min, rays_.t_min);
    widen(t_max, rays_.t_max);
    store(load(footprints, lane), rays_.footprint, at);
    store(weight, weights_, at);
    fans_[at / kLanes] = lane;
    rays_.count += kLanes;
    if (rays_.count == kBatch) flush();
  }

  HWY_INLINE void block(int lane, Floats weight) { store(load(blocked_, lane) + weight, blocked_, lane); }

  const Column<float>& finish() {
    if (rays_.count == 0) return blocked_;
    const auto pad = [&](auto& column, auto value) {
      std::fill(column.begin() + rays_.count, column.begin() + padded(rays_.count), value);
    };
    for (int axis = 0; axis < 3; ++axis) {
      pad(rays_.origin[axis], 0);
      pad(rays_.direction[axis], 1);
    }
    pad(rays_.t_min, 0);
    pad(rays_.t_max, -1);
    pad(rays_.footprint, 0);
    flush();
    return blocked_;
  }

 private:
  HWY_INLINE void widen(Floats value, Column<double>& column) {
    store(value, narrow_, 0);
    for (int i = 0; i < kLanes; i += kDoubleLanes) store(load_doubles(narrow_, i), column, rays_.count + i);
  }

  void flush() {
    Column<float> passing;
    casters_.transmit(rays_, layers_, passing);
    for (int at = 0; at < rays_.count; at += kLanes) {
      const int lane = fans_[at / kLanes];
      block(lane, (all(1) - load(passing, at)) * load(weights_, at));
    }
    rays_.count = 0;
  }

  Rays rays_;
  Column<float> weights_, narrow_, blocked_{};
  std::array<int, kBatch / kLanes> fans_;
  const Casters& casters_;
  uint32_t layers_;
};

// The points that need a fan, packed together. Those whose fans are turned alike come in a row, so that
// neighbouring lanes hold nearly parallel rays.
class Fans {
 public:
  // Takes the points where `clear` is finite.
  Fans(const Surfaces& surfaces, const Column3<float>& axis, const Column<float>& clear)
      : surfaces_(surfaces) {
    int count = 0;
    for (int i = 0; i < surfaces.count; ++i) count += std::isfinite(clear[i]) ? 1 : 0;
    if (count == 0) return;
    count = 0;
    for (int place = 0; place < kPlaces; ++place) {
      frames_.starts[place] = count;
      for (int lane = place; lane < surfaces.count; lane += kPlaces) {
        if (std::isfinite(clear[lane])) lanes_[count++] = lane;
      }
    }
    count_ = frames_.starts.back() = count;
    std::fill(lanes_.begin() + count_, lanes_.begin() + padded(count_), lanes_[count_ - 1]);
    for (int i = 0; i < 3; ++i) {
      frames_.origins[i] = packed(surfaces.position[i]);
      frames_.axis[i] = packed(axis[i]);
      normal_[i] = packed(surfaces.normal[i]);
    }
    frames_.footprints = packed(surfaces.footprint);
    find_tangents();
  }

  bool empty() const { return count_ == 0; }
  const FanFrames& frames() const { return frames_; }

  // Gives each fan the value of its place.
  void spread(const float* by_place, std::array<float, kBatch + kPlaces>& values) const {
    for (int place = 0; place < kPlaces; ++place) {
      for (int i = 0; i < kPlaces; i += kLanes)
        hn::StoreU(all(by_place[place]), kFloats, &values[frames_.starts[place] + i]);
    }
  }

  template <class T>
  Column<T> packed(const Column<T>& column) const {
    Column<T> result;
    for (int i = 0; i < padded(count_); ++i) result[i] = column[lanes_[i]];
    return result;
  }

  // Leaves out the rays that miss a box around all that may block them.
  void confine(const PlainBox& box) {
    confined_ = true;
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < padded(count_); i += kDoubleLanes) {
        store(all_doubles(box.low[axis]) - load(frames_.origins[axis], i), to_low_[axis], i);
        store(all_doubles(box.high[axis]) - load(frames_.origins[axis], i), to_high_[axis], i);
      }
    }
  }

  // Casts a spiral of rays, and stores the share of them that gets through. sample_ray(lane, sample, area)
  // gives the ray that has the share `area` of a packed lane's fan nearer to the axis than itself.
  template <class Sampler>
  void cast(const Casters& casters, uint32_t layers, int samples, bool weigh_by_cosine, Sampler sample_ray,
            Column<float>& open_share) const {
    Queue queue(casters, layers, surfaces_.tolerance);
    Column<float> total;
    total.fill(weigh_by_cosine ? 0 : static_cast<float>(samples));
    for (int sample = 0; sample < samples; ++sample) {
      if (sample % 16 == 15) checkpoint();
      const Azimuth azimuth = get_spiral_azimuth(sample);
      const Floats area = all(compute_spiral_area(sample, samples));
      for (int i = 0; i < count_; i += kLanes) {
        const DirectionSample ray = sample_ray(i, sample, area);
        const Mask blocked = ray.t_min == all(-kInfinity),
                   in_doubt = hn::AndNot(blocked, ray.t_min <= ray.polar.t_max);
        if (!weigh_by_cosine) {
          queue.block(i, hn::IfThenElseZero(blocked, all(1)));
          if (hn::AllFalse(kFloats, in_doubt)) continue;
        }
        const TangentFrame frame{load3(frames_.axis.data(), i), load3(frames_.tangent.data(), i),
                                 load3(frames_.bitangent.data(), i)};
        const Vec3<Floats> way = compute_direction(frame, ray.polar, make_record(azimuth));
        const Floats weight = weigh_by_cosine ? compute_shadow_weight(way, load3(normal_.data(), i)) : all(1);
        if (weigh_by_cosine) store(load(total, i) + weight, total, i);
        const Mask live =
            hn::And(hn::And(in_doubt, may_be_blocked(i, way, ray)), hn::FirstN(kFloats, count_ - i));
        if (hn::AllFalse(kFloats, live)) continue;
        queue.add(i, frames_.origins, frames_.footprints, way, hn::IfThenElseZero(live, ray.t_min),
                  hn::IfThenElse(live, ray.polar.t_max, all(-1)), weight);
      }
    }
    const Column<float>& blocked = queue.finish();
    for (int i = 0; i < count_; ++i) open_share[lanes_[i]] = 1 - blocked[i] / total[i];
  }

 private:
  void find_tangents() {
    const std::array<Azimuth, 16> rotations = compute_block_rotations(surfaces_.sample);
    Column<float> cosine, sine;
    for (int i = 0; i < padded(count_); ++i) {
      cosine[i] = rotations[lanes_[i] % 16].cosine;
      sine[i] = rotations[lanes_[i] % 16].sine;
    }
    for (int i = 0; i < padded(count_); i += kLanes) {
      const TangentFrame frame =
          build_tangent_frame(load3(frames_.axis.data(), i), load(cosine, i), load(sine, i));
      store3(frame.tangent, frames_.tangent.data(), i);
      store3(frame.bitangent, frames_.bitangent.data(), i);
    }
  }

  HWY_INLINE Mask may_be_blocked(int i, const Vec3<Floats>& way, const DirectionSample& ray) const {
    RaySpan<Floats> span{ray.t_min, ray.polar.t_max};
    if (confined_) {
      span = clip_to_box(span, load3(to_low_.data(), i), load3(to_high_.data(), i),
                         broadcast3(0.0F, 0.0F, 0.0F), invert_direction(way, all(1)));
    }
    return span.enter <= span.exit;
  }

  const Surfaces& surfaces_;
  Column<int> lanes_;
  int count_ = 0;
  bool confined_ = false;
  FanFrames frames_;
  Column3<float> normal_, to_low_, to_high_;
};

// How far the cone from each point around the whole light is clear. Most points see all of the light or none,
// and need no more than this.
Column<float> clear_cones(const Light& light, const Casters& casters, const Surfaces& surfaces,
                          const Column<float>& distance, const Column<float>& sine,
                          const Incident& incident) {
  Rays cones;
  Doubles widest = all_doubles(0);
  for (int i = 0; i < padded(surfaces.count); i += kDoubleLanes) {
    for (int axis = 0; axis < 3; ++axis) {
      store(load(surfaces.position[axis], i), cones.origin[axis], i);
      store(load_doubles(incident.direction[axis], i), cones.direction[axis], i);
    }
    store(all_doubles(0), cones.t_min, i);
    store(load_doubles(distance, i), cones.t_max, i);
    widest = hn::Max(widest, load_doubles(sine, i));
  }
  cones.footprint.fill(0);
  cones.tolerance = Tolerance::fixed();
  cones.count = padded(surfaces.count);
  Spread spread{};
  const double largest_sine = hn::GetLane(hn::MaxOfLanes(kDoubles, widest));
  spread.direction_radius = std::tan(std::asin(largest_sine));
  Column<double> clear;
  const double before_the_light = 0.999 - largest_sine;
  casters.advance_bundles(cones, spread, light.shadows.layers, clear, before_the_light);
  Column<float> result;
  for (int i = 0; i < cones.count; i += kDoubleLanes) store(load(clear, i), result, i);
  return result;
}

}  // namespace

void cast_soft(const Light& light, const Casters& casters, const Surfaces& surfaces,
               const Column<float>& distance, Incident& incident) {
  Column<float> sine;  // of the light's angular radius
  const Floats radius = all(light.shadows.radius);
  for (int i = 0; i < padded(surfaces.count); i += kLanes)
    store(compute_light_sine(radius, load(distance, i)), sine, i);
  const Column<float> clear = clear_cones(light, casters, surfaces, distance, sine, incident);
  for (int i = 0; i < padded(surfaces.count); i += kLanes)
    update(load(clear, i) == all(-kInfinity), all(0), incident.visibility, i);
  const Fans fans(surfaces, incident.direction, clear);
  if (fans.empty()) return;

  const Column<float> start = fans.packed(clear), length = fans.packed(distance), sines = fans.packed(sine);
  const auto sample_ray = [&](int i, int, Floats area) HWY_ATTR {
    return DirectionSample{sample_light_cone(area, load(sines, i), load(length, i)), load(start, i)};
  };
  fans.cast(casters, light.shadows.layers, light.shadows.samples, true, sample_ray, incident.visibility);
}

void cast_hemispheres(const AmbientOcclusion& occlusion, const Casters& casters, const Surfaces& surfaces,
                      Column<float>& openness) {
  openness.fill(1);
  Clearance room;
  const float least_cosine = std::sqrt(0.5F / static_cast<float>(occlusion.samples));
  find_clearance(casters.scene(), occlusion.layers, surfaces, occlusion.distance, least_cosine, room);
  Fans fans(surfaces, surfaces.normal, room.radius);
  if (fans.empty()) return;
  fans.confine(room.blockers);
  room.radius = fans.packed(room.radius);
  room.diameter = fans.packed(room.diameter);
  std::vector<Bearing> bearings;
  bearings.reserve(occlusion.samples);
  for (int sample = 0; sample < occlusion.samples; ++sample) {
    const PolarSample polar = sample_hemisphere(all(compute_spiral_area(sample, occlusion.samples)), all(0));
    const Azimuth azimuth = get_spiral_azimuth(sample);
    const float sine = hn::GetLane(polar.sine);
    bearings.push_back({hn::GetLane(polar.cosine), sine * azimuth.cosine, sine * azimuth.sine});
  }
  const std::vector<float> cones =
      clear_fan_cones(casters, fans.frames(), room, surfaces.tolerance, bearings, occlusion.distance);
  std::array<float, kBatch + kPlaces> in_cones{};
  const auto sample_ray = [&](int i, int sample, Floats area) HWY_ATTR {
    if (i == 0) fans.spread(&cones[size_t{kPlaces} * sample], in_cones);
    const PolarSample polar = sample_hemisphere(area, all(occlusion.distance));
    const Floats in_balls =
                     compute_clear_distance(load(room.radius, i), load(room.diameter, i), polar.cosine),
                 in_cone = hn::LoadU(kFloats, &in_cones[i]);
    return DirectionSample{polar, hn::IfThenElse(in_cone < all(0), in_cone, hn::Max(in_balls, in_cone))};
  };
  fans.cast(casters, occlusion.layers, occlusion.samples, false, sample_ray, openness);
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(cast_soft);
HWY_EXPORT(cast_hemispheres);

void find_soft_visibility(const Light& light, const Casters& casters, const Surfaces& surfaces,
                          const Column<float>& distance, Incident& incident) {
  HWY_DYNAMIC_DISPATCH(cast_soft)(light, casters, surfaces, distance, incident);
}

void find_openness(const AmbientOcclusion& occlusion, const Casters& casters, const Surfaces& surfaces,
                   Column<float>& openness) {
  HWY_DYNAMIC_DISPATCH(cast_hemispheres)(occlusion, casters, surfaces, openness);
}

}  // namespace shadecast
#endif
