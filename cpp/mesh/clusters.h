// A mesh's triangles in float32, in clusters of 16 neighbours, so that a cluster is a few SIMD vectors.
//
// Embree's tree and the point tree both end in these. Every 16, 256, 4096... clusters in a row are neighbours
// too.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

namespace shadecast::mesh {

class Triangles;

inline constexpr int kWays = 16;

// Box tests round, as does the shear of a triangle's corners. Both are by less than this for a ray that
// starts within 16 local units.
inline constexpr float kBoxMargin = 8e-6F;

template <class T>
using Ways = std::array<T, kWays>;

// One that is not full repeats its last triangle.
struct alignas(64) Cluster {
  std::array<std::array<Ways<float>, 3>, 3> corners;  // in local space: by corner, then by axis
  Ways<uint32_t> faces;
};

class Clusters {
 public:
  // Builds on all threads. Faces without area are left out.
  explicit Clusters(const Triangles& triangles);

  size_t size() const { return (triangle_count_ + kWays - 1) / kWays; }
  size_t get_triangle_count() const { return triangle_count_; }
  const Cluster& operator[](size_t index) const { return all_[index]; }

  int triangles_in(size_t index) const {
    return static_cast<int>(std::min<size_t>(kWays, triangle_count_ - index * kWays));
  }

  // A bit for each of them.
  unsigned used(size_t index) const { return ~0U >> (32 - triangles_in(index)); }

 private:
  size_t triangle_count_;
  std::unique_ptr<Cluster[]> all_;
};

}  // namespace shadecast::mesh
