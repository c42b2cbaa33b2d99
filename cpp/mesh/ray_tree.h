// Rays against a mesh: Embree finds the clusters on their way, and triangle_test-inl.h the triangles in
// those.
#pragma once

#include <vector>

#include "base/local_rays.h"
#include "mesh/clusters.h"

struct RTCSceneTy;

namespace shadecast::mesh {

struct RayTree {
  RTCSceneTy* scene;
  RTCSceneTy*
      wide_scene;  // its boxes are wider by `leeway`, so one ray finds the clusters for all that stay as near
  float leeway;
  const Clusters* clusters;
  int width;  // of the packets that this processor runs natively: 4, 8 or 16
};

struct LocalCrossing {
  int ray;
  float t, u, v, error;
  int32_t primitive;
};

void find_first_hits(const RayTree& tree, const LocalRays& rays, const TraceOptions& options,
                     LocalHits& hits);

// Every crossing once, in no order. Some lie a little outside their ray's range, which leaves the decision to
// double precision. Throws std::bad_alloc past `most` of them.
std::vector<LocalCrossing> find_all_hits(const RayTree& tree, const LocalRays& rays, size_t most);

}  // namespace shadecast::mesh
