#include "render/sampler.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace shadecast {

std::vector<SampleOffset> compute_sample_offsets(int count) {
  int best_stride = 1, best_gap = 0;
  for (int stride = 1; stride < count; ++stride) {
    int gap = std::gcd(stride, count) == 1 ? count * count : 0;
    for (int i = 1; i < count && gap > best_gap; ++i) {
      const int x = std::min(i, count - i), y = std::min(i * stride % count, count - i * stride % count);
      gap = std::min(gap, x * x + y * y);
    }
    if (gap > best_gap) std::tie(best_stride, best_gap) = std::pair(stride, gap);
  }
  if (count == 4)
    return {{0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};  // its lattice is a line
  std::vector<SampleOffset> offsets(count);
  for (int i = 0; i < count; ++i) offsets[i] = {(i + 0.5) / count, (i * best_stride % count + 0.5) / count};
  return offsets;
}

}  // namespace shadecast
