// The per-pixel work on one tile, in SIMD.
#pragma once

#include "render/compositing.h"
#include "render/render.h"
#include "scene/tiles.h"

namespace shadecast {

// Where the rays hit, with all layers set there.
void find_surfaces(const Rays& rays, const Hits& hits, Surfaces& surfaces);

// These write the part of a tile or strip that is within the image, which `region` gives.
void write_color(const Rgba& color, const Region& region, int image_width, float* image);
void write_geometry(const Scene& scene, const Rays& rays, const Hits& hits, const Column<float>& openness,
                    const Region& region, int image_width, const Images& images);
void write_misses(const std::array<float, 4>& background, const Region& region, int image_width,
                  const Images& images);

}  // namespace shadecast
