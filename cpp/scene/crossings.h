// Every surface on a batch of rays, in depth order.
#pragma once

#include "scene/contacts.h"

namespace shadecast {

struct Crossing {
  int ray;
  float error;  // as in Hits
  double t;     // refined in double on a mesh
  Contact contact;
  std::array<float, 3> normal;  // outward and of unit length
};

struct Crossings {
  std::vector<Crossing> list;            // by ray, then by t
  std::array<bool, kBatch> exhausted{};  // the ray ran out of steps, all told, in some field
};

// A shared edge or vertex counts once. Throws std::bad_alloc if there are more than `most`.
Crossings find_crossings(const Scene& scene, const Rays& rays, const TraceOptions& options,
                         const Selection& selection = {}, size_t most = SIZE_MAX);

}  // namespace shadecast
