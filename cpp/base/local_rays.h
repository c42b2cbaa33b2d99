// Rays and hits in one geometry's own space, where float32 is precise enough.
#pragma once

#include <cstdint>
#include <limits>

#include "base/batch.h"

namespace shadecast {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Rounding in a float32 position and in a field's value there, as a share of the coordinates involved.
inline constexpr float kRelativeNoise = 4e-7F;

// Directions have unit length. Lanes up to padded(count) are filled in; one with end < start is idle.
struct LocalRays {
  Column3<float> origin, direction;
  Column<float> start, end;
  Column<float> lead;       // how far the ray has come through empty space before `start`
  Column<float> tolerance;  // at t it is tolerance + t * tolerance_growth; for a cone, the radius
  float tolerance_growth;
  int count;
};

struct TraceOptions {
  int max_steps;
  bool any_hit = false;  // only whether there is a hit matters
  bool details = false;  // more than t and the normal is wanted
};

struct LocalHits {
  Column<float> t;        // infinite for a miss
  Column3<float> normal;  // outward, of any length but 0
  Column<float> error;    // the surface is within this distance of the hit, along the normal

  // Meshes only.
  Column<int32_t> primitive;
  Column<float> u, v;

  // Fields only.
  Column<float> steps;
  Column<float> stalled_at;  // where the ray ran out of steps, or infinity
};

}  // namespace shadecast
