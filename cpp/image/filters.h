// Filters that look at a pixel's eight neighbours.
#pragma once

#include <cstdint>
#include <variant>

namespace shadecast::image {

// A C-ordered image. Integers stand for a share of their largest value.
struct Pixels {
  std::variant<const uint8_t*, const uint16_t*, const float*, const double*> data;
  int width, height, channels;
};

// The neighbours are `reach` pixels away. Past the border they are the border's, or the opposite side's.
struct Neighbourhood {
  int reach;
  bool wrap;
};

// (n + 1) / 2 for n = normalize(x_gain * (right - left), y_gain * (above - below), 1), in three channels.
void normal_map(const Pixels& heights, bool wrap, double x_gain, double y_gain,
                std::variant<uint8_t*, uint16_t*, float*> out);

// Gx² + Gy² with Sobel's weights, summed over the channels, or its root.
void sobel(const Pixels& image, Neighbourhood around, bool squared, float* out);

// Each image that is not null is tested.
struct EdgeSources {
  int width, height;
  const float* normal;
  const float* depth;
  const int32_t* ids;
  float normal_threshold;  // on what `sobel` gives, squared
  float depth_threshold;   // on a step in depth, as a share of the depth
};

void edges(const EdgeSources& sources, int reach, bool* out);

}  // namespace shadecast::image
