#include "render/painter.h"

#include "base/threads.h"
#include "render/appearance.h"
#include "render/walk.h"
#include "scene/scene.h"

namespace shadecast {
namespace {

void copy_hit(const Hits& from, int lane, Hits& to) {
  to.t[lane] = from.t[lane];
  to.object[lane] = from.object[lane];
  for (int axis = 0; axis < 3; ++axis) to.normal[axis][lane] = from.normal[axis][lane];
  to.error[lane] = from.error[lane];
  to.primitive[lane] = from.primitive[lane];
  to.u[lane] = from.u[lane];
  to.v[lane] = from.v[lane];
}

}  // namespace

void Painter::locate(const PixelRays& camera, const Grid& grid, double x, double y) {
  const double per_x = 1.0 / camera.width, per_y = 1.0 / camera.height;
  Column<float>* uv = &evaluator_.attributes[kScreenUv];
#pragma omp simd
  for (int i = 0; i < kBatch; ++i) {
    uv[0][i] = static_cast<float>((x + grid.x[i]) * per_x);
    uv[1][i] = static_cast<float>(1 - (y + grid.y[i]) * per_y);
  }
}

bool Painter::paint(const Rays& rays, std::span<const Sighting> sheer, int sample, Hits& hits, Rgba& sum) {
  sample_ = sample;
  layers_.clear();
  if (!sheer.empty()) pass_through(rays, sheer, true, hits);
  const bool none_blended = layers_.empty();
  for (const Sighting& each : sheer) {
    if (first_traits(each.object).role == Role::kVolume) add_volume(rays, each, hits);
  }
  Rgba solid;
  shade(rays, hits, solid);
  composite(layers_, reach_, solid, sum);
  stopwatch_.lap(layers_.empty() ? Phase::kShading : Phase::kTransparency);
  return none_blended;
}

void Painter::reveal(const Rays& rays, std::span<const Sighting> sheer, Hits& hits) {
  pass_through(rays, sheer, false, hits);
}

const Traits& Painter::first_traits(int object) const {
  const Palette& palette = *look_.programs->palette;
  return palette.materials[palette.outfit(object).first_material].traits;
}

// As in a stencil buffer that is filled before anything is drawn, depth plays no part.
void Painter::find_stencil(const Rays& rays, std::span<const Sighting> sheer) {
  stencil_.fill(0);
  for (const Sighting& each : sheer) {
    if (!look_.programs->palette->outfit(each.object).masks) continue;
    for (Walk walk(scene_, each.object, rays, each.skip_to(), rays.t_max, settings_.max_steps);
         walk.next();) {
      Column<float> alpha;
      evaluator_.load(rays, walk.hits);
      evaluator_.find_alpha(alpha);
      for (int i = 0; i < kBatch; ++i) {
        if (alpha[i] > 0 && evaluator_.material(i)->traits.role == Role::kMask)
          stencil_[i] |= evaluator_.material(i)->traits.mask;
      }
    }
  }
}

void Painter::pass_through(const Rays& rays, std::span<const Sighting> sheer, bool blend, Hits& hits) {
  find_stencil(rays, sheer);
  for (int i = 0; i < kBatch; ++i)
    reach_[i] = hits.object[i] < 0 ? rays.t_max[i] : hits.t[i] + clearance(rays, hits, i);
  for (const Sighting& each : sheer) {
    if (first_traits(each.object).role != Role::kVolume) follow(rays, each, blend, hits);
  }
  stopwatch_.lap(Phase::kTransparency);
}

void Painter::follow(const Rays& rays, const Sighting& sighting, bool blend, Hits& hits) {
  Column<float> passing, alpha;
  passing.fill(1);
  Walk walk(scene_, sighting.object, rays, sighting.skip_to(), reach_, settings_.max_steps);
  while (walk.next()) {
    evaluator_.load(rays, walk.hits);
    evaluator_.find_alpha(alpha);
    bool any_blended = false;
    for (int i = 0; i < kBatch; ++i) {
      const bool shows = alpha[i] > 0 && evaluator_.material(i)->traits.shows_in(stencil_[i]);
      const bool stops = shows && (alpha[i] > 1 - kNegligible || !blend ||
                                   evaluator_.material(i)->traits.role == Role::kOccluder);
      if (stops) {
        copy_hit(walk.hits, i, hits);
        reach_[i] = hits.t[i] + clearance(rays, hits, i);
        walk.stop(i);
      }
      if (!shows || stops) {
        alpha[i] = 0;
        walk.hits.object[i] = -1;
        continue;
      }
      any_blended = true;
      passing[i] *= 1 - alpha[i];
      if (passing[i] < kNegligible || evaluator_.material(i)->traits.nearest_only) walk.stop(i);
    }
    if (!any_blended) continue;
    stopwatch_.lap(Phase::kTransparency);
    Layer& layer = layers_.emplace_back();
    shade(rays, walk.hits, layer.color);
    layer.color[3] = alpha;
    std::copy(walk.hits.t.begin(), walk.hits.t.end(), layer.depth.begin());
  }
  for (int i = 0; i < kBatch; ++i) {
    hits.steps[i] += walk.hits.steps[i];
    hits.stalled_at[i] = std::min(hits.stalled_at[i], walk.hits.stalled_at[i]);
  }
}

// The walk goes on past solid surfaces, because only the way out shows that a ray began inside.
void Painter::add_volume(const Rays& rays, const Sighting& sighting, const Hits& solid) {
  const Traits& traits = first_traits(sighting.object);
  Column<double> endless, entered = rays.t_min, from, to;
  endless.fill(kInfinity);
  for (Walk walk(scene_, sighting.object, rays, rays.t_min, endless, settings_.max_steps); walk.next();) {
    bool any = false;
    for (int i = 0; i < kBatch; ++i) {
      from[i] = to[i] = 0;
      if (walk.hits.object[i] < 0) continue;
      const double end = std::min(solid.t[i], rays.t_max[i]);
      if (facing(rays, walk.hits, i) > 0 && traits.shows_in(stencil_[i])) {
        from[i] = entered[i];
        to[i] = std::min(walk.hits.t[i], end);
        any |= to[i] > from[i];
      }
      entered[i] = walk.hits.t[i];
      if (entered[i] >= end) walk.stop(i);
    }
    if (any) add_slices(rays, sighting.object, from, to);
  }
  stopwatch_.lap(Phase::kVolumes);
}

// Each slice is taken as uniform, with the values at its middle.
void Painter::add_slices(const Rays& rays, int object, const Column<double>& from, const Column<double>& to) {
  const int steps = first_traits(object).steps;
  Hits points;
  points.reset(kBatch, {.max_steps = 0, .details = true});
  Column<float> thickness, passing;
  for (int i = 0; i < kBatch; ++i) {
    const Eigen::Vector3d direction(rays.direction[0][i], rays.direction[1][i], rays.direction[2][i]);
    const double speed = direction.norm();
    for (int axis = 0; axis < 3; ++axis)
      points.normal[axis][i] = static_cast<float>(-direction[axis] / speed);
    points.object[i] = to[i] > from[i] ? object : -1;
    passing[i] = to[i] > from[i] ? 1 : 0;
    thickness[i] = passing[i] * static_cast<float>((to[i] - from[i]) * speed / steps);
  }
  evaluator_.load(rays, points);
  for (int step = 0; step < steps; ++step) {
    checkpoint();
    Layer& layer = layers_.emplace_back();
    const double share = (step + 0.5) / steps;
#pragma omp simd
    for (int i = 0; i < kBatch; ++i) {
      points.t[i] = from[i] + (to[i] - from[i]) * share;
      layer.depth[i] = static_cast<float>(points.t[i]);
    }
    evaluator_.forget();
    evaluator_.find_color({}, 4, layer.color);
    stopwatch_.count_batch(evaluator_.batches().front().group);
    if (absorb(thickness, layer.color[3], passing) < kNegligible) break;
  }
}

void Painter::shade(const Rays& rays, const Hits& hits, Rgba& color) {
  evaluator_.load(rays, hits);
  for (const Evaluator::Batch& batch : evaluator_.batches()) stopwatch_.count_batch(batch.group);
  Surfaces surfaces;
  find_surfaces(rays, hits, surfaces);
  surfaces.sample = sample_;
  Column<float>& openness = evaluator_.attributes[kOpenness];
  openness.fill(1);
  stopwatch_.lap(Phase::kShading);
  if (settings_.occluded_lighting) find_openness(settings_.occlusion, *look_.casters, surfaces, openness);

  bool any_lit = false;
  for (int begin = 0, end = 0; begin < kBatch; begin = end) {
    const Material* material = evaluator_.material(begin);
    while (end < kBatch && evaluator_.material(end) == material && hits.object[end] == hits.object[begin])
      ++end;
    const bool drawn = material != nullptr && material->traits.role == Role::kSurface,
               lit = drawn && evaluator_.lit(*material);
    std::fill_n(&color[3][begin], end - begin, drawn ? 1 : 0);
    std::fill_n(&surfaces.layers[begin], end - begin, lit ? scene_.objects()[hits.object[begin]].layers : 0);
    any_lit |= lit;
  }
  size_t shining = 0;
  stopwatch_.lap(Phase::kLights);
  if (any_lit) {
    InputSet wanted = inputs_from(kNormal, kLastNormal);
    for (const Evaluator::Batch& batch : evaluator_.batches()) {
      wanted |= look_.programs->palette->groups[batch.group].shader->surface.reads;
    }
    evaluator_.prepare(wanted);
    stopwatch_.lap(Phase::kShading);
    for (const Light& light : look_.lights) {
      if (shining == incidents_.size()) incidents_.emplace_back();
      if (light_up(light, hits, surfaces, incidents_[shining])) ++shining;
    }
  }
  stopwatch_.lap(Phase::kLights);
  evaluator_.find_color(std::span(incidents_).first(shining), 3, color);
  stopwatch_.lap(Phase::kShading);
}

// Points on the terminator of a smooth mesh take their shadow from the smooth surface. The others stay where
// they are, so that contact shadows do.
bool Painter::light_up(const Light& light, const Hits& hits, const Surfaces& surfaces,
                       Incident& incident) const {
  Column<int32_t> at_terminator;
  if (light.shadows.strength == 0 ||
      !find_terminator(light, surfaces, evaluator_.attributes, at_terminator)) {
    return illuminate(light, *look_.casters, surfaces, incident);
  }
  Surfaces smooth = surfaces;
  for (int i = 0; i < kBatch; ++i) {
    if (at_terminator[i] == 0 || surfaces.layers[i] == 0 || hits.primitive[i] < 0) continue;
    const Eigen::Matrix3d object_from_world = scene_.objects()[hits.object[i]].object_from_world().linear();
    const Eigen::Vector3d normal(surfaces.normal[0][i], surfaces.normal[1][i], surfaces.normal[2][i]);
    const Appearance& mesh = *look_.programs->palette->outfit(hits.object[i]).appearance;
    const Eigen::Matrix3d world_from_object = object_from_world.inverse();
    const Eigen::Vector3d bulge = world_from_object * mesh.bulge(hits.primitive[i], hits.u[i], hits.v[i],
                                                                 world_from_object.transpose() * normal);
    for (int axis = 0; axis < 3; ++axis) {
      smooth.position[axis][i] += bulge[axis];
      smooth.normal[axis][i] = evaluator_.attributes[kNormal + axis][i];
    }
  }
  return illuminate(light, *look_.casters, smooth, incident);
}

}  // namespace shadecast
