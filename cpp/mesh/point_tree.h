// A tree over a mesh for questions about points: what is nearest, and what is inside.
//
// Every node has 16 children and every leaf is a cluster, so each is one or two SIMD vectors. The tree is
// full, so it needs no pointers: child j of entry i is entry 16 i + j, one level down. All of it is in the
// mesh's local space. Float32 only narrows down the triangles, and the answer comes from the mesh's own
// doubles.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "mesh/clusters.h"

namespace shadecast::mesh {

using Point = std::array<double, 3>;

// How an uneven scale measures local vectors: by the length of matrix * vector, which is never more than
// theirs.
struct Metric {
  std::array<Point, 3> matrix;
  std::array<float, 3> axis_weights;  // the squared length is at least the sum of weight * component²,
  float least_weight;                 // and at least this share of the local one
};

struct Nearest {
  double distance;
  int32_t face = -1;  // -1 if there is none within the limit
  double u = 0, v = 0;
};

struct Side {
  bool inside;
  double clearance;  // the surface is at least this far
};

// Just above a half, which is the limit on either side of a flat sheet.
inline constexpr float kWindingThreshold = 0.502F;

// Patches that are `ratio` times their radius away count as dipoles. A winding number within `uncertainty` of
// the threshold needs the next pass.
struct WindingPass {
  float ratio, uncertainty;
};
inline constexpr std::array<WindingPass, 3> kWindingPasses{{{2, 0.25F}, {4, 0.05F}, {16, 0}}};

// A triangle that is within this many times a leaf's rounding of the point has its solid angle taken in
// double.
inline constexpr float kSolidAngleRounding = 24;

class PointTree {
 public:
  // Each child lies within a box, within `radius` of a centre, and within `thickness` of it along a unit
  // axis. From afar it looks like a flat patch of `area` that faces along that axis.
  struct alignas(64) Node {
    std::array<Ways<float>, 3> low, high, centre, axis;
    Ways<float> radius, thickness, area;
    Ways<float> rounding;  // of distances to a leaf's triangles
  };

  // Builds on all threads. `triangles` must outlive the tree.
  explicit PointTree(const Triangles& triangles);

  // The nearest point that is closer than `limit`. `metric` is null for plain distances.
  Nearest nearest(const Point& point, double limit, const Metric* metric) const;

  // By the generalised winding number (Jacobson et al. 2013), with far patches as dipoles (Barill et al.
  // 2018).
  Side side_of(const Point& point) const;

  Point corner(uint32_t face, int index) const {
    const Point& vertex = vertices[faces[face][index]];
    return {(vertex[0] - shift[0]) * scale, (vertex[1] - shift[1]) * scale, (vertex[2] - shift[2]) * scale};
  }

  std::span<const Point> vertices;
  std::span<const std::array<uint32_t, 3>> faces;
  Point shift{};
  double scale = 1;
  bool closed = false;  // as many faces run along each edge one way as the other
  std::shared_ptr<const Clusters> leaves;
  std::vector<std::vector<Node>> levels;  // from the leaves' parents up to the root
};

// Tells inside from outside along a run of nearby points. Around a closed mesh, a point that is in touch with
// the empty ball around an earlier one is on the same side.
class SideFinder {
 public:
  explicit SideFinder(const PointTree& tree) : tree_(tree) {}

  // The surface is at least `clearance` from the point.
  bool contains(const Point& point, double clearance);

 private:
  static constexpr int kRemembered = 16;

  const PointTree& tree_;
  // The latest empty balls. They are float32, and smaller by more than its rounding.
  std::array<std::array<float, kRemembered>, 3> centres_{};
  std::array<float, kRemembered> radii_{};
  std::array<bool, kRemembered> inside_{};
  int next_ = 0;
};

}  // namespace shadecast::mesh
