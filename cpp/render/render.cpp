#include "render/render.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/threads.h"
#include "expr/interpreter.h"
#include "render/painter.h"
#include "render/sampler.h"
#include "render/tile_kernel.h"

namespace shadecast {
namespace {

// What one thread works with, from tile to tile.
struct Workspace {
  explicit Workspace(Stopwatch& its_stopwatch) : stopwatch(its_stopwatch) {}

  Stopwatch& stopwatch;
  Rays rays;
  std::vector<Sighting> solid, sheer;
  std::optional<Painter> painter;
};

class Renderer {
 public:
  Renderer(const Scene& scene, const Look& look, const PixelRays& camera, const RenderSettings& settings,
           const Images& images)
      : scene_(scene),
        look_(look),
        camera_(camera),
        settings_(settings),
        images_(images),
        sightlines_(scene, camera, settings.epsilon),
        empty_pixel_(look.background),
        offsets_(compute_sample_offsets(settings.samples)) {
    if (!look.finish) return;
    Rgba color;
    for (int channel = 0; channel < 3; ++channel) color[channel].fill(empty_pixel_[channel]);
    finish(color);
    for (int channel = 0; channel < 3; ++channel) empty_pixel_[channel] = color[channel][0];
  }

  void render_strip(const Region& strip, Stopwatch& stopwatch) const {
    const std::vector<Candidate> candidates = sightlines_.find_candidates(strip);
    stopwatch.lap(Phase::kRays);
    // Tiles write all their pixels, but those that are not fused are faster if a clear has loaded their cache
    // lines.
    const bool clears_strip =
        candidates.empty() || !may_fuse_ || !scene_.objects()[candidates[0].index].marched();
    if (clears_strip) write_misses(empty_pixel_, strip, camera_.width, images_);
    stopwatch.lap(Phase::kOutput);
    if (candidates.empty()) return;
    Region empty_run{strip.x, strip.y, 0, strip.height};
    const auto write_empty_run = [&] {
      if (!clears_strip && empty_run.width > 0) write_misses(empty_pixel_, empty_run, camera_.width, images_);
      stopwatch.lap(Phase::kOutput);
    };
    Workspace work(stopwatch);
    sightlines_.prepare(work.rays, kBatch);
    if (look_.programs) work.painter.emplace(scene_, look_, settings_, stopwatch);
    for (int tile = 0; tile * kTileSide < strip.width; ++tile) {
      work.solid.clear();
      work.sheer.clear();
      for (const Candidate& each : candidates) {
        const std::optional<Sighting> sighting = each.seen_by(tile);
        if (!sighting) continue;
        const bool sheer = look_.programs && look_.programs->palette->outfit(each.index).sheer;
        (sheer ? work.sheer : work.solid).push_back(*sighting);
      }
      const Region region = tile_of(strip, tile);
      if (work.solid.empty() && work.sheer.empty()) {
        empty_run.width += region.width;
        continue;
      }
      write_empty_run();
      empty_run = {region.x + region.width, strip.y, 0, strip.height};
      if (!render_fused_tile(region, work)) render_tile(region, work);
    }
    write_empty_run();
  }

 private:
  // Finds the hits on the solid objects.
  void trace(const Region& region, const SampleOffset& offset, Workspace& work, Hits& hits) const {
    const TraceOptions options{
        .max_steps = settings_.max_steps,
        .details = images_.color != nullptr || images_.wants_details() || !work.sheer.empty()};
    const double x = region.x + offset[0], y = region.y + offset[1];
    const bool aim = options.details || images_.distance != nullptr || images_.position != nullptr;
    sightlines_.trace(work.solid, work.sheer.empty(), x, y, aim, options, work.rays, hits);
    if (work.painter) work.painter->locate(camera_, kPixelCorners, x, y);
    work.stopwatch.lap(Phase::kRays);
  }

  void finish(Rgba& color) const {
    if (!look_.finish) return;
    expr::Interpreter machine(*look_.finish);
    std::copy_n(color.begin(), 3, machine.inputs());
    machine.run(kBatch);
    for (int channel = 0; channel < 3; ++channel) color[channel] = machine.output(channel);
  }

  // Returns whether `hits` are left as the other outputs need them.
  bool render_color(const Region& region, Workspace& work, Painter& painter, Hits& hits) const {
    Rgba sum{};
    bool nearest = false;
    for (int sample = 0; sample < settings_.samples; ++sample) {
      checkpoint();
      trace(region, offsets_[sample], work, hits);
      nearest = painter.paint(work.rays, work.sheer, sample, hits, sum);
    }
    resolve_color(sum, settings_.samples, look_.background);
    finish(sum);
    write_color(sum, region, camera_.width, images_.color);
    work.stopwatch.lap(Phase::kOutput);
    return nearest && settings_.samples == 1;
  }

  bool render_fused_tile(const Region& region, Workspace& work) const {
    if (!may_fuse_ || work.solid.size() != 1 || !work.sheer.empty()) return false;
    const Sighting& sighting = work.solid.front();
    const bool rendered = run_tile_kernel(scene_.objects()[sighting.object], sighting, camera_, work.rays,
                                          settings_.max_steps, region, images_);
    work.stopwatch.lap(Phase::kRays);
    return rendered;
  }

  void render_tile(const Region& region, Workspace& work) const {
    Hits hits;
    const bool traced =
        images_.color != nullptr && work.painter && render_color(region, work, *work.painter, hits);
    if (!images_.wants_geometry()) return;
    if (!traced) {
      trace(region, {0.5, 0.5}, work, hits);
      if (work.painter && !work.sheer.empty()) work.painter->reveal(work.rays, work.sheer, hits);
    }
    Column<float> openness;
    if (images_.ambient_occlusion != nullptr && traced && settings_.occluded_lighting) {
      openness = work.painter->openness();
    } else if (images_.ambient_occlusion != nullptr) {
      Surfaces surfaces;
      find_surfaces(work.rays, hits, surfaces);
      find_openness(settings_.occlusion, *look_.casters, surfaces, openness);
      work.stopwatch.lap(Phase::kLights);
    }
    write_geometry(scene_, work.rays, hits, openness, region, camera_.width, images_);
    work.stopwatch.lap(Phase::kOutput);
  }

  const Scene& scene_;
  const Look& look_;
  const PixelRays& camera_;
  const RenderSettings& settings_;
  const Images& images_;
  const bool may_fuse_ = has_only_tile_kernel_outputs(images_);
  Sightlines sightlines_;
  std::array<float, 4> empty_pixel_;
  std::vector<SampleOffset> offsets_;
};

}  // namespace

Profile render(const Scene& scene, const Look& look, const PixelRays& camera, const RenderSettings& settings,
               const Images& images) {
  const Renderer renderer(scene, look, camera, settings, images);
  Profile profile;
  std::mutex mutex;
  for_each_strip(camera, [&](const Region& strip) {
    Stopwatch stopwatch(settings.profiled);
    renderer.render_strip(strip, stopwatch);
    if (!settings.profiled) return;
    const std::scoped_lock lock(mutex);
    profile.add(stopwatch.profile);
  });
  return profile;
}

}  // namespace shadecast
