// An order of points in which those that follow each other are mostly near each other.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/batch.h"

namespace shadecast {

// What a sample of the points spans along one axis.
struct Range {
  float low = std::numeric_limits<float>::max(), high = -low;

  void extend(float value);  // unless it is huge or NaN
};

// A Z-order curve through a grid of any dimension. Each bit of a key halves the cells along their widest
// side.
class Curve {
 public:
  Curve(std::span<const Range> ranges, int bits);

  float cell_width() const { return cell_width_; }

  // `keys` must start at 0. Points outside the grid go to the nearest cell.
  void find_keys(const Column<float>* coordinates, int count, uint32_t* keys) const;

  // The indices of the keys, by rising key. Takes linear time.
  std::vector<uint32_t> sort(std::span<const uint32_t> keys) const;

 private:
  struct Axis {
    Range range;
    std::vector<uint32_t> keys{0};  // each slice's bits of the key
  };

  std::vector<Axis> axes_;
  int bits_;
  float cell_width_;
};

// Point i is lane i % kBatch of batches[i / kBatch].
std::vector<uint32_t> spatial_order(const Column3<float>* batches, int count);

}  // namespace shadecast
