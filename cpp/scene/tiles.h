// How an image is cut up, and the rays through its parts.
//
// A strip is a row of 16 tiles, a tile is 4 x 4 blocks, and a block is 4 x 4 pixels. Both count across and
// then down, so that the rays in a SIMD vector or an Embree packet are neighbours.
#pragma once

#include <cstring>
#include <functional>

#include "scene/rays.h"
#include "space/pixel_rays.h"

namespace shadecast {

inline constexpr int kBlockSide = 4, kTileSide = 16, kTilesPerStrip = 16, kBlocksPerTile = 16;
static_assert(kTileSide * kTileSide == kBatch && kTilesPerStrip * kBlocksPerTile == kBatch);

struct Region {
  int x, y, width, height;
};

// Positions within a tile or strip, in pixels.
struct Grid {
  Column<double> x, y;
};

extern const Grid kPixelCorners, kBlockCentres, kTileCentres;  // the first in a tile, the others in a strip

// Calls use(strip) on all threads.
void for_each_strip(const PixelRays& camera, const std::function<void(const Region&)>& use);

inline Region tile_of(const Region& strip, int tile) {
  return {strip.x + tile * kTileSide, strip.y, std::min(kTileSide, strip.width - tile * kTileSide),
          strip.height};
}

// The vector at `count` places of `grid`, moved by (x, y).
void spread_out(const PixelVector& vector, const Grid& grid, double x, double y, int count,
                Column3<double>& out);

inline void aim_rays(const PixelRays& camera, const Grid& grid, double x, double y, Rays& rays) {
  spread_out(camera.origin, grid, x, y, rays.count, rays.origin);
  spread_out(camera.direction, grid, x, y, rays.count, rays.direction);
}

// Copies the part of a tile that `region` gives into an image.
template <int kChannels, class T>
[[gnu::always_inline]] inline void write_tile(const T* pixels, const Region& region, int image_width,
                                              T* image) {
  const int width = region.width;
  for (int y = 0, height = region.height; y < height; ++y) {
    T* row = image + (int64_t{region.y + y} * image_width + region.x) * kChannels;
    const T* from =
        &pixels[(y / kBlockSide * kBlockSide * kTileSide + y % kBlockSide * kBlockSide) * kChannels];
    const auto copy = [&](int x, int count) {
      std::memcpy(row + x * kChannels, from + x * kBlockSide * kChannels, count * kChannels * sizeof(T));
    };
    if (width == kTileSide) {  // with constant sizes, these become a few moves
      for (int x = 0; x < kTileSide; x += kBlockSide) copy(x, kBlockSide);
    } else {
      for (int x = 0; x < width; x += kBlockSide) copy(x, std::min(kBlockSide, width - x));
    }
  }
}

}  // namespace shadecast
