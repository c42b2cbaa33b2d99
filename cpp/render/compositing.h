// Translucent surfaces and slices of volumes, blended in depth order for each pixel.
#pragma once

#include <vector>

#include "base/batch.h"

namespace shadecast {

using Rgba = std::array<Column<float>, 4>;

struct Layer {
  Column<float> depth;  // of no account where the alpha is 0
  Rgba color;           // straight alpha
};

// Turns densities into the alphas of slices this thick, in place, and dims `passing` by them. Returns the
// most that still passes.
float absorb(const Column<float>& thickness, Column<float>& density, Column<float>& passing);

// Adds to `sum`, premultiplied, the layers that are no deeper than `limit`, over `solid`, whose alpha is 0
// or 1. The layers may come in any order, and are left scrambled.
void composite(std::vector<Layer>& layers, const Column<double>& limit, const Rgba& solid, Rgba& sum);

// Turns sums over `samples` into straight colour over the background.
void resolve_color(Rgba& sum, int samples, const std::array<float, 4>& background);

}  // namespace shadecast
