// A mesh with its Embree tree.
#pragma once

#include <memory>

#include "mesh/ray_tree.h"
#include "mesh/triangles.h"

namespace shadecast::mesh {

class Surface final : public Geometry {
 public:
  explicit Surface(std::shared_ptr<const Triangles> triangles);

  void trace(const LocalRays& rays, const TraceOptions& options, LocalHits& hits) const override;

  // See find_all_hits.
  std::vector<LocalCrossing> crossings(const LocalRays& rays, size_t most) const;

  const Triangles& triangles() const { return *triangles_; }
  const std::shared_ptr<const Triangles>& share_triangles() const { return triangles_; }

 private:
  using Tree = std::unique_ptr<RTCSceneTy, void (*)(RTCSceneTy*)>;

  RayTree ray_tree() const;

  std::shared_ptr<const Triangles> triangles_;
  std::shared_ptr<const Clusters> clusters_;
  float leeway_;
  Tree tree_, wide_tree_;
};

}  // namespace shadecast::mesh
