#include "base/spatial_order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace shadecast {

void Range::extend(float value) {
  if (!(std::abs(value) < 1e30F)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

Curve::Curve(std::span<const Range> ranges, int bits) : bits_(bits) {
  std::vector<float> sides;
  for (const Range& range : ranges) {
    axes_.push_back({range});
    sides.push_back(std::max(range.high - range.low, 0.0F));
  }
  for (int bit = bits - 1; bit >= 0; --bit) {
    const auto widest = std::ranges::max_element(sides) - sides.begin();
    sides[widest] /= 2;
    std::vector<uint32_t>& keys = axes_[widest].keys;
    keys.resize(2 * keys.size());
    for (size_t slice = keys.size(); slice-- > 0;) keys[slice] = keys[slice / 2] | (slice % 2) << bit;
  }
  cell_width_ = std::ranges::max(sides);
}

void Curve::find_keys(const Column<float>* coordinates, int count, uint32_t* keys) const {
  for (const auto& [range, slice_keys] : axes_) {
    const Column<float>& along = *coordinates++;
    if (slice_keys.size() == 1) continue;
    const float origin = range.low, slices = static_cast<float>(slice_keys.size()),
                per_unit = slices / (range.high - range.low);
    Column<int32_t> slice;
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      const float place = (along[i] - origin) * per_unit, positive = place > 0 ? place : 0;
      slice[i] = static_cast<int32_t>(positive < slices - 1 ? positive : slices - 1);
    }
    for (int i = 0; i < count; ++i) keys[i] |= slice_keys[slice[i]];
  }
}

std::vector<uint32_t> Curve::sort(std::span<const uint32_t> keys) const {
  std::vector<uint32_t> starts(size_t{1} << bits_), order(keys.size());
  for (const uint32_t key : keys) ++starts[key];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  for (uint32_t i = 0; i < keys.size(); ++i) order[starts[keys[i]]++] = i;
  return order;
}

std::vector<uint32_t> spatial_order(const Column3<float>* batches, int count) {
  constexpr int kPointsPerCell = 8;
  std::array<Range, 3> ranges;
  for (int i = 0; i < count; i += 4) {
    for (int axis = 0; axis < 3; ++axis) ranges[axis].extend(batches[i / kBatch][axis][i % kBatch]);
  }
  const Curve curve(ranges, std::bit_width(static_cast<uint32_t>(count / kPointsPerCell)));
  std::vector<uint32_t> keys(count);
  for (int first = 0; first < count; first += kBatch)
    curve.find_keys(batches[first / kBatch].data(), std::min(kBatch, count - first), &keys[first]);
  return curve.sort(keys);
}

}  // namespace shadecast
