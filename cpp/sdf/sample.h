// Evaluating a field over an array of points, on all threads.
#pragma once

#include "base/affine.h"
#include "base/rows.h"
#include "expr/tape.h"

namespace shadecast::sdf {

struct Sampling {
  const expr::Program& program;
  PlainAffine local_from_shape;
  double value_scale;
  const Rows& points;
  bool normals;   // unit gradients (+y where there is none), instead of values
  void* results;  // doubles if the points are, and floats otherwise
};

void sample(const Sampling& job, int64_t count);

}  // namespace shadecast::sdf
