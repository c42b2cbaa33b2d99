#include "light/shadow_map_lookup.h"

#include <algorithm>
#include <cmath>

#include "base/local_rays.h"
#include "base/simd.h"
#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "light/shadow_map_lookup.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "light/shadow_map_lookup-inl.h"

struct MapPoints {
  HWY_INLINE MapPoint& operator[](int lane) { return vectors[static_cast<unsigned>(lane) / kLanes]; }

  std::array<MapPoint, kBatch / kLanes> vectors;
};

HWY_INLINE Floats select_slice(const ShadowMap& map, const Vec3<Floats>& p) {
  if (map.slice_count == 6) return select_cube_face(p);
  Floats slice = all(-1);
  for (int index = map.slice_count - 1; index >= 0; --index)
    slice = hn::IfThenElse(is_in_cascade(make_record(map.slices[index]), p), all(static_cast<float>(index)),
                           slice);
  return slice;
}

void locate_points(const ShadowMap& map, const ShadowPoints& points, Column<float>& slices, MapPoints& at) {
  Column3<float> relative;
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < padded(points.count); i += kDoubleLanes)
      store(load(points.position[axis], i) - all_doubles(map.origin[axis]), relative[axis], i);
  }
  for (int i = 0; i < padded(points.count); i += kLanes) {
    const Vec3<Floats> p = load3(relative.data(), i), zero = broadcast3(0.0F, 0.0F, 0.0F);
    const Vec3<Floats> normal = points.normal != nullptr ? load3(points.normal->data(), i) : zero;
    const Floats slice = select_slice(map, p);
    SlicePoint view{zero, zero, all(1)};
    for (int index = 0; index < map.slice_count; ++index) {
      const Mask selected = slice == all(static_cast<float>(index));
      if (hn::AllFalse(kFloats, selected)) continue;
      const SlicePoint own = transform_to_slice(make_record(map.slices[index]), p, normal);
      view = {choose(selected, own.position, view.position), choose(selected, own.normal, view.normal),
              hn::IfThenElse(selected, own.focal, view.focal)};
    }
    at[i] = project_to_map(make_record(map), p, slice, view, points.one_sided && points.normal != nullptr);
    store(at[i].slice, slices, i);
  }
}

// Takes the step between the two texels on either side of each point as the receiver's slope. A step that is
// larger than both of its neighbours is an outline, and is cut down to them.
void read_slopes(const ShadowMap& map, int count, MapPoints& at) {
  const auto resolution = hn::Set(kInts, map.resolution);
  for (int i = 0; i < padded(count); i += kLanes) {
    const auto slope = [&](Floats x, Floats y, ptrdiff_t stride) HWY_ATTR {
      const auto index = (hn::ConvertTo(kInts, y) + at[i].first_row) * resolution + hn::ConvertTo(kInts, x);
      const auto read = [&](int step) HWY_ATTR {
        return hn::Min(hn::GatherIndex(kFloats, map.depths + step * stride, index), all(1e38F));
      };
      const Floats a = read(0), b = read(1), c = read(2), d = read(3);
      return hn::Min(hn::Abs(c - b), hn::Max(hn::Abs(b - a), hn::Abs(d - c)));
    };
    at[i].slope_x = slope(at[i].x - all(1.5F), at[i].y, 1);
    at[i].slope_y = slope(at[i].x, at[i].y - all(1.5F), map.resolution);
  }
}

// A point's window is read a row at a time, which is several times quicker than gathering its texels.
template <int kRows>
void filter_window(const ShadowMap& map, const ShadowFilter filter, int count, MapPoints& at,
                   Column<float>& visibility) {
  const float inverse_half_width = 1 / filter.half_width, tent = filter.tent ? 1 : 0;
  std::array<Column<float>, kRows> row_weight, row_depth;
  Column<float> first_offset, slope_x;
  Column<int32_t> corner;
  for (int i = 0; i < padded(count); i += kLanes) {
    const FilterWindow window = locate_window(make_record(map), at[i], all(kRows));
    store(window.offset_x, first_offset, i);
    store(window.corner, corner, i);
    store(at[i].slope_x, slope_x, i);
    for (int row = 0; row < kRows; ++row) {
      const Floats offset = window.offset_y + all(static_cast<float>(row));
      store(compute_texel_weight(offset, all(inverse_half_width), all(tent)), row_weight[row], i);
      store(compute_row_depth(at[i], offset), row_depth[row], i);
    }
  }
  constexpr hn::CappedTag<float, (kRows > 4 ? 8 : 4)> kRow;
  const ptrdiff_t pitch = map.resolution;
  for (int i = 0; i < count; ++i) {
    for (int row = 0; row < kRows; ++row)
      __builtin_prefetch(map.depths + corner[std::min(i + 8, count - 1)] + row * pitch);
    auto lit = hn::Zero(kRow), total = hn::Zero(kRow);
    for (int column = 0; column < kRows; column += hn::MaxLanes(kRow)) {
      const auto offset = hn::Iota(kRow, column) + hn::Set(kRow, first_offset[i]);
      auto lit_rows = hn::Zero(kRow), all_rows = hn::Zero(kRow);
      for (int row = 0; row < kRows; ++row) {
        const auto depths = hn::LoadU(kRow, map.depths + corner[i] + row * pitch + column);
        const auto weight = hn::Set(kRow, row_weight[row][i]);
        lit_rows += hn::IfThenElseZero(
            is_texel_lit(depths, hn::Set(kRow, row_depth[row][i]), hn::Set(kRow, slope_x[i]), offset),
            weight);
        all_rows += weight;
      }
      const auto weight =
          compute_texel_weight(offset, hn::Set(kRow, inverse_half_width), hn::Set(kRow, tent));
      lit = hn::MulAdd(lit_rows, weight, lit);
      total = hn::MulAdd(all_rows, weight, total);
    }
    // Dividing by the rounded total makes full light exactly 1.
    visibility[i] = hn::GetLane(hn::SumOfLanes(kRow, lit)) / hn::GetLane(hn::SumOfLanes(kRow, total));
  }
}

void compare_nearest(const ShadowMap& map, ShadowFilter, int count, MapPoints& at,
                     Column<float>& visibility) {
  for (int i = 0; i < padded(count); i += kLanes) {
    const FilterWindow window = locate_window(make_record(map), at[i], all(1));
    const Mask lit = is_texel_lit(hn::GatherIndex(kFloats, map.depths, window.corner),
                                  compute_row_depth(at[i], window.offset_y), at[i].slope_x, window.offset_x);
    store(hn::IfThenElseZero(lit, all(1)), visibility, i);
  }
}

}  // namespace

void slices_of(const ShadowMap& map, const ShadowPoints& points, Column<float>& slice) {
  MapPoints at;
  locate_points(map, points, slice, at);
}

void visibility_of(const ShadowMap& map, const ShadowPoints& points, ShadowFilter filter,
                   Column<float>& slice, Column<float>& visibility) {
  MapPoints at;
  locate_points(map, points, slice, at);
  visibility.fill(1);
  const int lanes = padded(points.count);
  bool all_faded = true;
  for (int i = 0; i < points.count; i += kLanes) all_faded &= hn::AllTrue(kFloats, at[i].fade == all(1));
  if (all_faded) return;
  if (points.normal == nullptr) read_slopes(map, points.count, at);
  for (int i = 0; i < lanes; i += kLanes) at[i] = add_receiver_bias(make_record(map), at[i]);
  const int size = filter.get_window_size();
  (size == 1   ? compare_nearest
   : size == 2 ? filter_window<2>
   : size == 3 ? filter_window<3>
   : size == 6 ? filter_window<6>
               : filter_window<8>)(map, filter, points.count, at, visibility);
  for (int i = 0; i < lanes; i += kLanes) store(apply_fade(load(visibility, i), at[i].fade), visibility, i);
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(slices_of);
HWY_EXPORT(visibility_of);

void find_slices(const ShadowMap& map, const ShadowPoints& points, Column<float>& slice) {
  HWY_DYNAMIC_DISPATCH(slices_of)(map, points, slice);
}

void sample(const ShadowMap& map, const ShadowPoints& points, ShadowFilter filter, Column<float>& slice,
            Column<float>& visibility) {
  HWY_DYNAMIC_DISPATCH(visibility_of)(map, points, filter, slice, visibility);
}

namespace {

// Calls use(first, points) for each batch.
template <class Use>
void for_each_batch(const Rows& points, const Rows* normals, int64_t count, Use use) {
  parallel_for(count, 64 * kBatch, [&](int64_t begin, int64_t end) {
    Column3<double> position;
    Column3<float> normal;
    for (int64_t first = begin; first < end; first += kBatch) {
      const int size = static_cast<int>(std::min<int64_t>(kBatch, end - first));
      points.read(first, size, position.data(), 3);
      if (normals != nullptr) normals->read(first, size, normal.data(), 3);
      use(first, ShadowPoints{position, normals != nullptr ? &normal : nullptr, size, true});
    }
  });
}

}  // namespace

void find_slices(const ShadowMap& map, const Rows& points, int64_t count, int32_t* slices) {
  for_each_batch(points, nullptr, count, [&](int64_t first, const ShadowPoints& batch) {
    Column<float> slice;
    find_slices(map, batch, slice);
    std::copy_n(slice.begin(), batch.count, slices + first);
  });
}

void sample(const ShadowMap& map, const Rows& points, const Rows* normals, int64_t count, ShadowFilter filter,
            float strength, void* visibility) {
  for_each_batch(points, normals, count, [&](int64_t first, const ShadowPoints& batch) {
    Column<float> slice, lit;
    sample(map, batch, filter, slice, lit);
    for (float& each : lit) each = 1 - strength * (1 - each);
    if (points.is_double) {
      std::copy_n(lit.begin(), batch.count, static_cast<double*>(visibility) + first);
    } else {
      std::copy_n(lit.begin(), batch.count, static_cast<float*>(visibility) + first);
    }
  });
}

}  // namespace shadecast
#endif
