// What the rays of a tile see once materials have their say, and in what colour.
#pragma once

#include "render/evaluator.h"
#include "render/film.h"
#include "render/render.h"
#include "scene/sightlines.h"

namespace shadecast {

// One thread's working space.
class Painter {
 public:
  Painter(const Scene& scene, const Look& look, const RenderSettings& settings, Stopwatch& stopwatch)
      : scene_(scene),
        look_(look),
        settings_(settings),
        stopwatch_(stopwatch),
        evaluator_(scene, *look.programs) {}

  // Says where on the screen the next rays are: at `grid` moved by (x, y).
  void locate(const PixelRays& camera, const Grid& grid, double x, double y);

  // Adds one sample's premultiplied colour to `sum`. `hits` are those on the solid objects, and take in the
  // opaque parts of the `sheer` ones. Returns whether they are now also what reveal() would make them.
  bool paint(const Rays& rays, std::span<const Sighting> sheer, int sample, Hits& hits, Rgba& sum);

  // Replaces `hits` wherever a sheer object is nearer and at all visible.
  void reveal(const Rays& rays, std::span<const Sighting> sheer, Hits& hits);

  // At the hits that were last painted, if the settings ask for occluded lighting.
  const Column<float>& openness() const { return evaluator_.attributes[kOpenness]; }

 private:
  const Traits& first_traits(int object) const;
  void find_stencil(const Rays& rays, std::span<const Sighting> sheer);
  void pass_through(const Rays& rays, std::span<const Sighting> sheer, bool blend, Hits& hits);
  void follow(const Rays& rays, const Sighting& sighting, bool blend, Hits& hits);
  void add_volume(const Rays& rays, const Sighting& sighting, const Hits& solid);
  void add_slices(const Rays& rays, int object, const Column<double>& from, const Column<double>& to);
  void shade(const Rays& rays, const Hits& hits, Rgba& color);
  bool light_up(const Light& light, const Hits& hits, const Surfaces& surfaces, Incident& incident) const;

  const Scene& scene_;
  const Look& look_;
  const RenderSettings& settings_;
  Stopwatch& stopwatch_;
  Evaluator evaluator_;
  int sample_ = 0;
  Column<uint32_t> stencil_;
  Column<double> reach_;  // the t of the nearest opaque surface, with room for one that lies flush on it
  std::vector<Layer> layers_;
  std::vector<Incident> incidents_;
};

}  // namespace shadecast
