// Batches of rays and of their hits in world space, in double precision.
#pragma once

#include <algorithm>

#include "base/local_rays.h"

namespace shadecast {

// How close counts as close for a marcher. It never shifts a solid's surface: see sdf/march/march.cpp.
struct Tolerance {
  double per_t;             // a ray's tolerance where it reaches an object is its footprint + t * per_t,
  double share_of_feature;  // or this share of the object's smallest part if that is less,
  double growth;            // and from there on it grows by this much per unit of distance

  static Tolerance fixed() { return {0, kInfinity, 0}; }
};

// Lanes up to padded(count) are filled in. A ray with NaN in it, or with t_max < t_min, is idle.
struct Rays {
  Column3<double> origin, direction;
  Column<double> t_min, t_max;
  Column<float> footprint;
  Tolerance tolerance;
  int count;
};

// Widens each ray into the bundle origin + a * origin_edges[0] + b * origin_edges[1], with directions
// likewise, for all a and b from -1 to 1.
struct Spread {
  std::array<std::array<double, 3>, 2> origin_edges, direction_edges;
  double origin_radius = 0, direction_radius = 0;  // each may also be off by a vector of this length
};

struct Hits {
  Column<double> t;        // infinity for a miss; minus infinity where any hit will do and there is one
  Column<int32_t> object;  // an index into the scene's objects, or -1
  Column3<float> normal;   // outward and of unit length, or 0

  // Only with TraceOptions::details.
  Column<float> error;        // a point this far along the normal is clear of the surface
  Column<int32_t> primitive;  // -1 on a field
  Column<float> u, v;
  Column<float> steps;
  Column<double> stalled_at;  // where marching ran out of steps, or infinity

  void reset(int count, const TraceOptions& options) {
    const auto fill = [lanes = padded(count)](auto& column, auto value) {
      std::fill_n(column.begin(), lanes, value);
    };
    fill(t, kInfinity);
    if (options.any_hit) return;
    fill(object, -1);
    for (Column<float>& axis : normal) fill(axis, 0);
    if (!options.details) return;
    for (Column<float>* column : {&error, &u, &v, &steps}) fill(*column, 0);
    fill(primitive, -1);
    fill(stalled_at, kInfinity);
  }

  bool exhausted(int i) const { return stalled_at[i] < t[i]; }
};

}  // namespace shadecast
