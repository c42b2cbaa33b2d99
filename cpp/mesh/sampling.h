// Points spread over a mesh by area.
#pragma once

#include "mesh/triangles.h"

namespace shadecast::mesh {

// One row a point. All but `faces` have three columns.
struct Samples {
  double *positions, *normals, *weights;
  int32_t* faces;
};

// Puts one point in each of `count` equal shares of the area, and returns the whole area. Any run of the rows
// is spread over the whole mesh too.
double sample_surface(const Triangles& triangles, int64_t count, uint64_t seed, const Samples& samples);

}  // namespace shadecast::mesh
