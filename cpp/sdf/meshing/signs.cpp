// Which space is empty, and which nodes of the rest are inside.
#include <cmath>
#include <cstring>

#include "base/simd.h"
#include "expr/interpreter.h"
#include "sdf/meshing/probing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/meshing/signs.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "sdf/meshing/frame-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::meshing::HWY_NAMESPACE {

// Intervals are the tighter test beside flat and squashed parts, and the value beside turned ones.
void cull(const Probe& probe, int side, std::vector<Place>& corners) {
  const PlainAffine& matrix = probe.local_from_lattice;
  const double middle = (side - 1) / 2.0, half = middle + 1.1;
  double radius = 0;
  for (const auto& [x, y] : {std::pair(1, 1), {1, -1}, {-1, 1}, {-1, -1}}) {
    radius = std::max(radius, half * std::hypot(matrix.direction(0, x, y, 1), matrix.direction(1, x, y, 1),
                                                matrix.direction(2, x, y, 1)));
  }
  expr::Interpreter values(probe.program);
  expr::IntervalInterpreter ranges(probe.program);
  values.inputs()[kToleranceInput].fill(0);
  std::fill_n(ranges.inputs(), expr::Tape::kInputs, expr::IntervalColumn{});
  size_t kept = 0;
  for (size_t first = 0; first < corners.size(); first += kBatch) {
    const int count = static_cast<int>(std::min<size_t>(kBatch, corners.size() - first));
    for (int axis = 0; axis < 3; ++axis) {
      const auto& row = matrix.rows[axis];
      const double reach = half * (std::abs(row[0]) + std::abs(row[1]) + std::abs(row[2]));
      for (int i = 0; i < padded(count); ++i) {
        const auto [x, y, z] = corners[first + std::min(i, count - 1)];
        const double centre = matrix.point(axis, x + middle, y + middle, z + middle);
        values.inputs()[axis][i] = static_cast<float>(centre);
        ranges.inputs()[axis].low[i] = static_cast<float>(centre - reach);
        ranges.inputs()[axis].high[i] = static_cast<float>(centre + reach);
      }
    }
    const Column<float>& value = values.run(count);
    const expr::IntervalColumn& range = ranges.run(count);
    for (int i = 0; i < count; ++i) {
      const bool far = std::abs(value[i]) > probe.lipschitz * radius + probe.noise,
                 outside = range.low[i] >= 0 || range.undefined[i] == expr::kAlwaysNan,
                 inside = range.high[i] < -2 * probe.noise && range.undefined[i] == expr::kNeverNan;
      if (!(far || outside || inside)) corners[kept++] = corners[first + i];
    }
  }
  corners.resize(kept);
}

void signs_of(const Probe& probe, std::span<Block> blocks) {
  constexpr int kLayers = kBatch / (kSide * kSide);
  Column3<float> nodes;
  for (int i = 0; i < kBatch; ++i) {
    for (int axis = 0; axis < 3; ++axis) nodes[axis][i] = static_cast<float>(i >> 3 * axis & 7);
  }
  expr::Interpreter interpreter(probe.program);
  interpreter.inputs()[kToleranceInput].fill(0);
  const Floats threshold = all(-probe.noise);
  for (Block& block : blocks) {
    for (int z = 0; z < kSide; z += kLayers) {
      const BlockFrame frame(probe.local_from_lattice,
                             {block.corner[0], block.corner[1], block.corner[2] + z});
      for (int i = 0; i < kBatch; i += kLanes)
        store3(frame.local_point(load3(nodes.data(), i)), interpreter.inputs(), i);
      const Column<float>& value = interpreter.run(kBatch);
      for (int layer = 0; layer < kLayers; ++layer) {
        uint64_t inside = 0;
        for (int i = 0; i < kSide * kSide; i += kLanes) {
          uint64_t bits = 0;
          hn::StoreMaskBits(kFloats, load(value, layer * kSide * kSide + i) < threshold,
                            reinterpret_cast<uint8_t*>(&bits));
          inside |= bits << i;
        }
        static_assert(std::endian::native == std::endian::little);
        std::memcpy(block.signs[z + layer].data(), &inside, sizeof inside);
      }
    }
  }
}

}  // namespace shadecast::sdf::meshing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf::meshing {

HWY_EXPORT(cull);
HWY_EXPORT(signs_of);

void drop_empty_cubes(const Probe& probe, int side, std::vector<Place>& corners) {
  HWY_DYNAMIC_DISPATCH(cull)(probe, side, corners);
}

void find_signs(const Probe& probe, std::span<Block> blocks) {
  HWY_DYNAMIC_DISPATCH(signs_of)(probe, blocks);
}

}  // namespace shadecast::sdf::meshing
#endif
