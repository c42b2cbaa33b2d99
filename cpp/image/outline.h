// Lines of even width around the objects in a picture.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace shadecast::image {

struct Objects {
  int width, height;
  const int32_t* ids;  // below 0 for a miss
  const float* depth;
  std::optional<std::vector<int32_t>> chosen;  // by default, all
};

// How much of each pixel is covered by a band `pixels` wide just outside each chosen object. Between two
// chosen objects there is one band: on the farther, or where they touch, on the one with the lower id.
void outline(const Objects& objects, float pixels, float* coverage);

}  // namespace shadecast::image
