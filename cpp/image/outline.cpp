// Every pixel on an object's rim stamps a disc, so the cost follows the length of the outlines.
#include "image/outline.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/simd.h"
#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/outline.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::image::HWY_NAMESPACE {
namespace {

constexpr int kBand = 32;  // rows a task

// A pixel whose object owns its border with the object `beyond`.
struct Seed {
  int x;
  int32_t id, beyond;
  float depth;
};

struct Disc {
  explicit Disc(float pixels) : reach(static_cast<int>(std::ceil(pixels))) {
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) {
        // The true border lies half a pixel past the nearest centre along a row or column. On a slant, where
        // centres come closer to it, a quarter is the average.
        const float border = x == 0 || y == 0 ? 0.5F : 0.25F;
        cover.push_back(
            std::clamp(pixels + border + 0.5F - std::sqrt(static_cast<float>(x * x + y * y)), 0.0F, 1.0F));
      }
    }
  }

  const float* centre_of_row(int y) const { return &cover[(y + reach) * (2 * reach + 1) + reach]; }

  int reach;
  std::vector<float> cover;
};

// In `ids`, whatever is not chosen is below 0.
struct Picture {
  int width, height;
  const int32_t* ids;
  const float* depth;

  int64_t at(int x, int y) const { return int64_t{y} * width + x; }
  bool holds(int x, int y) const { return x >= 0 && x < width && y >= 0 && y < height; }

  // How much an object's depth changes over one step from (x, y).
  float slope(int x, int y, int dx, int dy) const {
    if (!holds(x + dx, y + dy) || ids[at(x + dx, y + dy)] != ids[at(x, y)]) return 0;
    return std::abs(depth[at(x + dx, y + dy)] - depth[at(x, y)]);
  }

  bool owns_border(int x, int y, int dx, int dy) const {
    if (!holds(x + dx, y + dy)) return false;
    const int64_t here = at(x, y), there = at(x + dx, y + dy);
    if (ids[here] < 0 || ids[here] == ids[there]) return false;
    if (ids[there] < 0) return true;
    const float slack = 1.5F * (slope(x, y, -dx, -dy) + slope(x + dx, y + dy, dx, dy)) +
                        1e-4F * (std::abs(depth[here]) + std::abs(depth[there]));
    return std::abs(depth[here] - depth[there]) <= slack ? ids[here] > ids[there]
                                                         : depth[here] < depth[there];
  }

  std::vector<Seed> seeds(int y) const {
    constexpr int kGroup = 32;
    std::vector<Seed> found;
    const int32_t *row = ids + at(0, y), *above = y > 0 ? row - width : row,
                  *below = y + 1 < height ? row + width : row;
    for (int first = 0; first < width; first += kGroup) {
      if (first > 0 && first + kGroup < width) {
        int32_t differs = 0;
#pragma omp simd reduction(| : differs)
        for (int x = first; x < first + kGroup; ++x) {
          differs |=
              (row[x] ^ row[x - 1]) | (row[x] ^ row[x + 1]) | (row[x] ^ above[x]) | (row[x] ^ below[x]);
        }
        if (differs == 0) continue;
      }
      for (int x = first; x < std::min(width, first + kGroup); ++x) {
        for (const auto [dx, dy] :
             {std::array{1, 0}, std::array{-1, 0}, std::array{0, 1}, std::array{0, -1}}) {
          if (!owns_border(x, y, dx, dy)) continue;
          const int32_t beyond = ids[at(x + dx, y + dy)];
          if (found.empty() || found.back().x != x || found.back().beyond != beyond) {
            found.push_back({x, row[x], beyond, depth[at(x, y)]});
          }
        }
      }
    }
    return found;
  }

  void stamp(const Seed seed, const float* cover, int reach, int y, float* coverage) const {
    const int32_t* row = ids + at(0, y);
    const float* depths = depth + at(0, y);
    float* out = coverage + at(0, y);
    const int end = std::min(width, seed.x + reach + 1);
#pragma omp simd
    for (int x = std::max(0, seed.x - reach); x < end; ++x) {
      const bool open =
          (row[x] != seed.id) & ((row[x] < 0) | (row[x] == seed.beyond) | (depths[x] > seed.depth));
      const float share = cover[x - seed.x] * (open ? 1.0F : 0.0F), before = out[x];
      out[x] = share > before ? share : before;
    }
  }
};

std::vector<int32_t> only_chosen(const Objects& objects, std::vector<int32_t> chosen) {
  std::ranges::sort(chosen);
  std::vector<int32_t> ids(int64_t{objects.width} * objects.height);
  parallel_for(std::ssize(ids), 1 << 16, [&](int64_t begin, int64_t end) {
    for (int32_t last = -1, kept = -1; begin < end; ++begin) {
      if (objects.ids[begin] != last) {
        last = objects.ids[begin];
        kept = std::ranges::binary_search(chosen, last) ? last : -1;
      }
      ids[begin] = kept;
    }
  });
  return ids;
}

}  // namespace

void run_outline(const Objects& objects, float pixels, float* coverage) {
  const std::vector<int32_t> chosen =
      objects.chosen ? only_chosen(objects, *objects.chosen) : std::vector<int32_t>();
  const Picture picture{objects.width, objects.height, objects.chosen ? chosen.data() : objects.ids,
                        objects.depth};
  const Disc disc(pixels);
  std::vector<std::vector<Seed>> seeds(picture.height);
  parallel_for(picture.height, kBand, [&](int64_t top, int64_t bottom) HWY_ATTR {
    for (auto y = static_cast<int>(top); y < bottom; ++y) seeds[y] = picture.seeds(y);
  });
  parallel_for(picture.height, kBand, [&](int64_t top, int64_t bottom) HWY_ATTR {
    for (auto y = static_cast<int>(top); y < bottom; ++y) {
      checkpoint();
      std::fill_n(coverage + picture.at(0, y), picture.width, 0);
      for (int from = std::max(0, y - disc.reach); from < std::min(picture.height, y + disc.reach + 1);
           ++from) {
        for (const Seed& seed : seeds[from])
          picture.stamp(seed, disc.centre_of_row(y - from), disc.reach, y, coverage);
      }
    }
  });
}

}  // namespace shadecast::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::image {

HWY_EXPORT(run_outline);

void outline(const Objects& objects, float pixels, float* coverage) {
  HWY_DYNAMIC_DISPATCH(run_outline)(objects, pixels, coverage);
}

}  // namespace shadecast::image
#endif
