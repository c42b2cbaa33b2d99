// Lights, shadows and ambient occlusion at a surface point, in emitted code.
#pragma once

#include "cuda/scene_traversal.h"

namespace shadecast::cuda {

// One lane of Surfaces.
struct SurfacePoint {
  Vec3<Doubles> position;
  Vec3<Floats> normal;
  Floats footprint;
  Ints layers;
  Ints rotation;  // of its ray patterns: 16 * sample + the pixel's index in its 4 x 4 block
};

Ints compute_rotation_index(const Pixel& pixel, Ints sample);

// One lane of Incident. `is_lit` is false if the light adds nothing.
struct IncidentLight {
  Vec3<Floats> direction, color;
  Floats visibility;
  Mask is_lit;
};

Record<LightParameters> get_light(Ints index);

// To a positional light, or the direction of a directional one.
Vec3<Floats> compute_light_offset(const SceneKernel& kernel, Ints light, const Vec3<Doubles>& position);

IncidentLight illuminate(const SceneKernel& kernel, Ints light, const SurfacePoint& surface);

// As find_openness.
Floats compute_ambient_visibility(const SceneKernel& kernel, const SurfacePoint& surface);

}  // namespace shadecast::cuda
