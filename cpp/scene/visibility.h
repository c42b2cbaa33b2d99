// How much of a set of directions each of a set of points can see, without the rays ever being stored.
#pragma once

#include "scene/cast.h"

namespace shadecast {

struct VisibilityArrays {
  const Rows& points;
  const Rows* normals;  // may be null; directions that do not rise above them are closed
  int64_t point_count;
  const Rows &directions, &weights;
  int64_t direction_count;
  double max_distance;
  bool cosine;  // weights are multiplied by the cosine between the direction and the normal
  RaySettings settings;
};

// The sum of the weights of the open directions, for each point. One within rounding of a surface counts as
// just outside it. A point or a normal that is not finite gives NaN.
template <class T>
void visibility(const Scene& scene, const VisibilityArrays& arrays, T* sums);

}  // namespace shadecast
