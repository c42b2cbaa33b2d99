// Rendering a frame: strips of tiles in parallel, each from rays to hits to shading to pixels.
#pragma once

#include <optional>
#include <vector>

#include "light/light.h"
#include "render/palette.h"
#include "render/profile.h"
#include "space/pixel_rays.h"

namespace shadecast {

// How the scene is to look. Colours are linear.
struct Look {
  std::shared_ptr<const Programs> programs;  // may be null if no colour is wanted and everything is solid
  std::shared_ptr<const Casters> casters;
  std::vector<Light> lights;
  std::array<float, 4> background;      // straight alpha
  std::optional<expr::Program> finish;  // from each pixel's RGB to what is stored
};

struct RenderSettings {
  int samples;                    // for each pixel's colour; every other output comes from its centre
  std::optional<double> epsilon;  // the marchers' tolerance in world units; by default it follows the pixels
  int max_steps;
  AmbientOcclusion occlusion;  // for the image of that name
  bool occluded_lighting;      // whether it darkens the colour too
  bool profiled;
};

// C-ordered images of the camera's size. Those that are null are not computed.
struct Images {
  float *color, *depth, *distance, *normal, *uv, *ambient_occlusion;
  double* position;
  int32_t *object_id, *primitive_id, *steps;
  bool* exhausted;

  bool wants_details() const {
    return uv != nullptr || primitive_id != nullptr || steps != nullptr || exhausted != nullptr ||
           ambient_occlusion != nullptr;
  }
  bool wants_geometry() const {
    return wants_details() || depth != nullptr || distance != nullptr || normal != nullptr ||
           position != nullptr || object_id != nullptr;
  }
};

// The profile is empty unless the settings ask for it.
Profile render(const Scene& scene, const Look& look, const PixelRays& camera, const RenderSettings& settings,
               const Images& images);

}  // namespace shadecast
