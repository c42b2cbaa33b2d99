// Conversions of colour between linear light, sRGB and bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/rows.h"

namespace shadecast::image {

enum class Element { kByte, kFloat, kDouble };

constexpr int size_of(Element element) {
  return element == Element::kByte ? 1 : element == Element::kFloat ? sizeof(float) : sizeof(double);
}

enum class Transfer { kNone, kToSrgb, kToLinear };

// One of these, where bytes stand for 0 to 1 in 255 steps:
//   any type to itself, with no transfer function, or with either if it is not bytes;
//   float or double to bytes, with kToSrgb or none: clamps, rounds to nearest and turns NaN into 0;
//   bytes to float or double, with kToLinear or none.
struct ColorConversion {
  Element from, to;
  Transfer transfer;
  int channels = 1;    // 1 to 4
  bool alpha = false;  // the transfer function skips the last channel; needs 2 or 4 channels
};

// Converts `pixels` pixels that lie next to each other, on the calling thread. May work in place.
void convert_colors(const ColorConversion& conversion, const void* source, void* destination, size_t pixels);

// The same for any layout, on all threads.
void convert_colors(const ColorConversion& conversion, const Rows& source, const Rows& destination,
                    int64_t pixels);

}  // namespace shadecast::image
