// A tile's camera rays, which are regular enough to be generated in an object's local space. One ray of each
// block is transformed in double. The others differ from it so little that float32 will do.
#pragma once

#include "scene/sightlines.h"

namespace shadecast {

inline constexpr int kPixelsPerBlock = kBlockSide * kBlockSide;

// A ray's depth is base_depth + s * depth_per_unit. The directions are per unit of s, which keeps them near
// unit length.
struct alignas(64) TileRays {
  using PerBlock = std::array<float, kBlocksPerTile>;
  using PerPixel = std::array<float, kPixelsPerBlock>;

  std::array<PerBlock, 3> origin, direction;            // of each block's first ray, at s = 0
  std::array<PerPixel, 3> origin_step, direction_step;  // from that ray to each of the block's, at depth 0
  PerBlock base_s;                                      // base_depth / depth_per_unit
  PerBlock near_s, skip_s, far_s;                       // skip_s is infinite if the block misses the object
  PerBlock tolerance;                                   // at s = 0
  std::array<double, kBlocksPerTile> base_depth;
  double depth_per_unit, units_per_depth, near, far;
  std::array<float, 3> low, high;  // the bounds
  float tolerance_per_s, max_tolerance, tolerance_growth;
};

// For the rays through the tile's pixels' corners, moved by (x, y). It reads only the tolerance and footprint
// of `rays`. Returns false where float32 would not be precise enough.
bool prepare_tile_rays(const LocalSpace& space, const Sighting& sighting, const PixelRays& camera, double x,
                       double y, const Rays& rays, TileRays& tile);

// Does what Object::trace would for those rays. It reads no origins or directions from `rays`. Returns false,
// having done nothing, where prepare_tile_rays does.
bool trace_tile(const Object& object, const Sighting& sighting, const PixelRays& camera, double x, double y,
                const Rays& rays, const TraceOptions& options, Hits& hits);

}  // namespace shadecast
