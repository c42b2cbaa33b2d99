// Lights, and the light that reaches surfaces from them past whatever casts a shadow.
#pragma once

#include <memory>

#include "light/casters.h"
#include "light/sample_pattern.h"

namespace shadecast {

struct ShadowMap;

// Light is multiplied by saturate((cos(angle from the axis) - cos_outer) * sharpness)².
struct SpotCone {
  std::array<float, 3> axis;  // the way that the light travels
  float cos_outer, sharpness;
};

struct Shadows {
  float strength;   // 0 for no shadows
  uint32_t layers;  // of the casters
  float radius;     // of a positional light, or the sine of a directional one's angular radius
  int samples;      // rays for each point, where there is a radius
};

struct LightParameters {
  std::array<double, 3> vector;  // a point light's position, or the unit direction toward a directional one
  bool positional;
  std::array<float, 3> color;  // times the intensity
  float inverse_range;
  SpotCone cone;    // {{0, 0, 0}, -1, 1} lets everything through
  uint32_t layers;  // of the surfaces that it lights
  Shadows shadows;
};

struct Light : LightParameters {
  std::shared_ptr<const ShadowMap> shadow_map;  // replaces shadow rays; may be null
};

struct AmbientOcclusion {
  float distance;  // beyond which nothing occludes; may be infinite
  int samples;
  float direct_strength;  // direct light is multiplied by mix(1, openness, direct_strength)
  uint32_t layers;        // of the occluders
};

// Points to be lit. Lanes up to padded(count) are filled in. Sampling noise is finest if each run of 16 lanes
// is a block of 4 x 4 pixels.
struct Surfaces {
  Column3<double> position;  // lifted clear of the surface, so that shadow rays need no bias
  Column3<float> normal;     // geometric, on the side that is seen
  Column<float> footprint;   // for the shadow rays' tolerance
  Column<uint32_t> layers;   // 0 where there is nothing to light
  Tolerance tolerance;
  int count;
  int sample = 0;  // which of a pixel's samples these are; each takes other directions
  // Whether light that comes from behind matters. If not, it counts as shadowed without a ray being cast.
  bool wraps = false;
};

// One light, as each surface point receives it. As in Unity, a Lambert surface reflects
// albedo * color * visibility * max(N.direction, 0), with no 1 / pi.
struct Incident {
  Column3<float> direction;  // toward the light, of unit length
  Column3<float> color;      // with distance and cone attenuation; 0 where the layers do not match
  Column<float> visibility;  // from 0 to 1, with shadow strength and fade
};

// Returns false, and leaves `incident` undefined, if the light reaches none of the points.
bool illuminate(const Light& light, const Casters& casters, const Surfaces& surfaces, Incident& incident);

// The cosine-weighted share of each point's hemisphere that is open; 1 where its layers are 0.
void find_openness(const AmbientOcclusion& occlusion, const Casters& casters, const Surfaces& surfaces,
                   Column<float>& openness);

}  // namespace shadecast
