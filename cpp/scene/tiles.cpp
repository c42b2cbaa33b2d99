#include "scene/tiles.h"

#include "base/simd.h"
#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scene/tiles.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;

void spread_over(const PixelVector& vector, const Grid& grid, double x, double y, int count,
                 Column3<double>& out) {
  for (int axis = 0; axis < 3; ++axis) {
    const Doubles corner = all_doubles(vector.at(axis, x, y)), per_x = all_doubles(vector.per_x[axis]),
                  per_y = all_doubles(vector.per_y[axis]);
    for (int i = 0; i < padded(count); i += kDoubleLanes)
      store(hn::MulAdd(load(grid.x, i), per_x, hn::MulAdd(load(grid.y, i), per_y, corner)), out[axis], i);
  }
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {
namespace {

template <class Place>
constexpr Grid make_grid(Place place) noexcept {
  Grid grid{};
  for (int i = 0; i < kBatch; ++i) std::tie(grid.x[i], grid.y[i]) = place(i / 16, i % 16);
  return grid;
}

}  // namespace

const Grid kPixelCorners = make_grid(
    [](int block, int pixel) { return std::pair(block % 4 * 4 + pixel % 4, block / 4 * 4 + pixel / 4); });
const Grid kBlockCentres = make_grid(
    [](int tile, int block) { return std::pair(tile * 16 + block % 4 * 4 + 2, block / 4 * 4 + 2); });
const Grid kTileCentres = make_grid([](int, int tile) { return std::pair(tile * 16 + 8, 8); });

void for_each_strip(const PixelRays& camera, const std::function<void(const Region&)>& use) {
  constexpr int kStripWidth = kTilesPerStrip * kTileSide;
  const int across = (camera.width + kStripWidth - 1) / kStripWidth,
            down = (camera.height + kTileSide - 1) / kTileSide;
  parallel_for(int64_t{across} * down, 1, [&](int64_t strip, int64_t) {
    const int x = static_cast<int>(strip % across) * kStripWidth,
              y = static_cast<int>(strip / across) * kTileSide;
    use({x, y, std::min(kStripWidth, camera.width - x), std::min(kTileSide, camera.height - y)});
  });
}

HWY_EXPORT(spread_over);

void spread_out(const PixelVector& vector, const Grid& grid, double x, double y, int count,
                Column3<double>& out) {
  HWY_DYNAMIC_DISPATCH(spread_over)(vector, grid, x, y, count, out);
}

}  // namespace shadecast
#endif
