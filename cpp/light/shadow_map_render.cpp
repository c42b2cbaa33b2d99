#include "light/shadow_map_render.h"

#include <cmath>

#include "base/simd.h"
#include "scene/sightlines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "light/shadow_map_render.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "light/caster_bias-inl.h"

class DepthPass {
 public:
  DepthPass(const Casters& casters, const PixelRays& view, const DepthSettings& settings)
      : casters_(casters),
        view_(view),
        settings_(settings),
        sightlines_(casters.scene(), view, settings.epsilon, {settings.layers, true}) {}

  void cast_strip(const Region& strip, float* image) {
    const std::vector<Candidate> candidates = sightlines_.find_candidates(strip);
    if (!candidates.empty()) sightlines_.prepare(rays_, kBatch);
    for (int tile = 0; tile * kTileSide < strip.width; ++tile) {
      const Region region = tile_of(strip, tile);
      sightings_.clear();
      for (const Candidate& each : candidates) {
        if (const std::optional<Sighting> sighting = each.seen_by(tile)) sightings_.push_back(*sighting);
      }
      Column<float> depths;
      sightings_.empty() ? depths.fill(kInfinity) : cast_tile(region.x + 0.5, region.y + 0.5, depths);
      for (int i = 0; settings_.writes_visibility && i < kBatch; ++i)
        depths[i] = depths[i] == kInfinity ? 1 : 0;
      write_tile<1>(depths.data(), region, view_.width, image);
    }
  }

 private:
  void cast_tile(double x, double y, Column<float>& depths) {
    if (std::ranges::all_of(sightings_,
                            [&](const Sighting& each) { return casters_.is_solid(each.object); })) {
      sightlines_.trace(sightings_, true, x, y, settings_.bias.has_value(),
                        {.max_steps = casters_.max_steps()}, rays_, hits_);
    } else {
      trace_through_sheer(x, y);
    }
    if (settings_.bias) add_bias(*settings_.bias);
    for (int i = 0; i < kBatch; i += kDoubleLanes)
      store(hn::Max(load(hits_.t, i), all_doubles(0)), depths, i);
  }

  void trace_through_sheer(double x, double y) {
    aim_rays(view_, kPixelCorners, x, y, rays_);
    rays_.t_min.fill(kInfinity);
    for (const Sighting& each : sightings_) {
      const Column<double> skip_to = each.skip_to();
      for (int i = 0; i < kBatch; ++i) rays_.t_min[i] = std::min(rays_.t_min[i], skip_to[i]);
    }
    casters_.trace(rays_, settings_.layers, false, hits_);
    rays_.t_min.fill(view_.near);
  }

  HWY_INLINE CasterOrientation orient_hits(int i) const {
    return orient_caster(load3(rays_.direction.data(), i),
                         {load_doubles(hits_.normal[0], i), load_doubles(hits_.normal[1], i),
                          load_doubles(hits_.normal[2], i)});
  }

  void add_bias(const CasterBias& bias) {
    Column3<double> shifts;
    for (int i = 0; i < kBatch; i += kDoubleLanes) {
      const Vec3<Doubles> shift = compute_bias_shift(make_record(bias), orient_hits(i));
      store3(shift, shifts.data(), i);
      store3(load3(rays_.origin.data(), i) + shift, rays_.origin.data(), i);
      store(hn::IfThenElse(load(hits_.t, i) < all_doubles(kInfinity), all_doubles(view_.near),
                           load(hits_.t, i)),
            rays_.t_min, i);
    }
    if (bias.normal > 0) casters_.trace(rays_, settings_.layers, false, hits_);
    rays_.t_min.fill(view_.near);
    for (int i = 0; i < kBatch; i += kDoubleLanes) {
      store(compute_biased_depth(make_record(bias), make_record(view_), orient_hits(i),
                                 load3(shifts.data(), i), load(hits_.t, i)),
            hits_.t, i);
    }
  }

  const Casters& casters_;
  const PixelRays& view_;
  const DepthSettings& settings_;
  Sightlines sightlines_;
  std::vector<Sighting> sightings_;
  Rays rays_;
  Hits hits_;
};

}  // namespace

void depth_strip(const Casters& casters, const PixelRays& view, const DepthSettings& settings,
                 const Region& strip, float* depths) {
  DepthPass(casters, view, settings).cast_strip(strip, depths);
}

void floor_strip(const Casters& casters, const Light& light, const PixelRays& floor, const Region& strip,
                 float* visibility) {
  Surfaces surfaces;
  for (int axis = 0; axis < 3; ++axis)
    surfaces.normal[axis].fill(static_cast<float>(floor.direction.at_corner[axis]));
  surfaces.footprint.fill(compute_floor_footprint(floor));
  surfaces.layers.fill(light.layers);
  surfaces.tolerance = kFloorTolerance;
  surfaces.count = kBatch;
  for (int tile = 0; tile * kTileSide < strip.width; ++tile) {
    const Region region = tile_of(strip, tile);
    spread_out(floor.origin, kPixelCorners, region.x + 0.5, region.y + 0.5, kBatch, surfaces.position);
    Incident incident;
    if (!illuminate(light, casters, surfaces, incident)) incident.visibility.fill(0);
    write_tile<1>(incident.visibility.data(), region, floor.width, visibility);
  }
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(depth_strip);
HWY_EXPORT(floor_strip);

void cast_depths(const Casters& casters, const PixelRays& view, const DepthSettings& settings,
                 float* depths) {
  for_each_strip(view, [&](const Region& strip) {
    HWY_DYNAMIC_DISPATCH(depth_strip)(casters, view, settings, strip, depths);
  });
}

float compute_floor_footprint(const PixelRays& floor) {
  return static_cast<float>(Eigen::Vector3d(floor.origin.per_x.data()).norm() / 4);
}

void cast_onto_floor(const Casters& casters, const Light& light, const PixelRays& floor, float* visibility) {
  for_each_strip(floor, [&](const Region& strip) {
    HWY_DYNAMIC_DISPATCH(floor_strip)(casters, light, floor, strip, visibility);
  });
}

}  // namespace shadecast
#endif
