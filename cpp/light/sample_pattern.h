// The pattern of a point's shadow or occlusion rays: Vogel's spiral, rotated for each pixel.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace shadecast {

// A shadow ray ends this fraction of its length before the light, so that a light can lie on a wall.
inline constexpr float kLightMargin = 1e-5F;

struct Azimuth {
  float cosine, sine;
};

inline Azimuth make_azimuth(double angle) {
  return {std::cos(static_cast<float>(angle)), std::sin(static_cast<float>(angle))};
}

inline Azimuth compute_spiral_azimuth(int ray) {
  constexpr double kTurn = 2 * std::numbers::pi, kGoldenAngle = kTurn * (2 - std::numbers::phi);
  return make_azimuth(std::fmod(ray * kGoldenAngle, kTurn));
}

// The fraction of the pattern's area that is nearer to its axis than the ray.
inline float compute_spiral_area(int ray, int ray_count) {
  return static_cast<float>((ray + 0.5) / ray_count);
}

// The pattern's rotation in each pixel of a 4 x 4 block, by Bayer's ordered dither. Each of a pixel's samples
// adds one radian.
inline std::array<Azimuth, 16> compute_block_rotations(int sample) {
  constexpr std::array<int, 16> kSixteenths{0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5};
  std::array<Azimuth, 16> rotations{};
  for (size_t pixel = 0; pixel < rotations.size(); ++pixel)
    rotations[pixel] = make_azimuth(std::numbers::pi / 8 * kSixteenths[pixel] + sample);
  return rotations;
}

}  // namespace shadecast
