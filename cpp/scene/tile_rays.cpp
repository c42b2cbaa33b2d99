#include "scene/tile_rays.h"

#include <cmath>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scene/tile_rays.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "scene/simd_ray_transform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace ray_transform::HWY_NAMESPACE;

#include "scene/tile_rays-inl.h"

static_assert(kPixelsPerBlock == kBlocksPerTile);

HWY_INLINE PixelVector transform_pixel_vector(const PlainAffine& matrix, const PixelVector& v, double x,
                                              double y) {
  PixelVector local{};
  for (int axis = 0; axis < 3; ++axis) {
    local.at_corner[axis] = matrix.direction(axis, v.at(0, x, y), v.at(1, x, y), v.at(2, x, y));
    local.per_x[axis] = matrix.direction(axis, v.per_x[0], v.per_x[1], v.per_x[2]);
    local.per_y[axis] = matrix.direction(axis, v.per_y[0], v.per_y[1], v.per_y[2]);
  }
  return local;
}

HWY_INLINE double get_l1_norm(const std::array<double, 3>& v) {
  return std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]);
}

template <size_t kCount>
HWY_INLINE void store_rounded(Doubles value, std::array<float, kCount>& array, int index) {
  constexpr hn::Rebind<float, hn::ScalableTag<double>> kHalf;
  hn::Store(hn::DemoteTo(kHalf, value), kHalf, &array[index]);
}

HWY_INLINE TileLanes load_tile_lanes(const TileRays& tile, int lane, Floats far_s) {
  const int block = lane / kPixelsPerBlock, pixel = lane % kPixelsPerBlock;
  const auto get_block = [&](const std::array<TileRays::PerBlock, 3>& v)
                             HWY_ATTR { return broadcast3(v[0][block], v[1][block], v[2][block]); };
  const auto get_pixels = [&](const std::array<TileRays::PerPixel, 3>& v) HWY_ATTR {
    return Vec3<Floats>{hn::Load(kFloats, &v[0][pixel]), hn::Load(kFloats, &v[1][pixel]),
                        hn::Load(kFloats, &v[2][pixel])};
  };
  return {get_block(tile.origin),       get_block(tile.direction),
          get_pixels(tile.origin_step), get_pixels(tile.direction_step),
          all(tile.base_s[block]),      all(tile.near_s[block]),
          all(tile.skip_s[block]),      far_s,
          all(tile.tolerance[block])};
}

// Returns false if every ray is idle.
template <bool kMarched>
bool generate_rays(const TileRays& tile, const Column<double>& nearest, LocalRays& local,
                   Column<float>& offsets, Column<float>& scales) {
  for (int i = 0; i < kBatch; i += kDoubleLanes) {
    store((hn::Min(all_doubles(tile.far), load(nearest, i)) -
           all_doubles(tile.base_depth[i / kPixelsPerBlock])) *
              all_doubles(tile.units_per_depth),
          local.end, i);
  }
  std::array<TileDirection, kBatch / kLanes> measured;
  for (int i = 0; i < kBatch; i += kLanes)
    measured[i / kLanes] = measure_tile_direction(load_tile_lanes(tile, i, all(0)));
  Floats largest_end = all(-1);
  for (int i = 0; i < kBatch; i += kLanes) {
    const NormalizedRay<Floats> ray = generate_tile_ray(
        make_record(tile), kMarched, load_tile_lanes(tile, i, load(local.end, i)), measured[i / kLanes]);
    store_ray(ray, kMarched, local, i);
    store(ray.offset, offsets, i);
    store(ray.scale, scales, i);
    largest_end = hn::Max(largest_end, ray.end);
  }
  local.count = kBatch;
  local.tolerance_growth = tile.tolerance_growth;
  return !hn::AllFalse(kFloats, largest_end >= all(0));
}

}  // namespace

bool prepare_blocks(const LocalSpace& space, const Sighting& sighting, const PixelRays& camera, double x,
                    double y, const Rays& rays, TileRays& tile) {
  PixelVector origin = transform_pixel_vector(space.local_from_world, camera.origin, x, y);
  const PixelVector direction = transform_pixel_vector(space.local_from_world, camera.direction, x, y);
  const double margin = space.marched ? 0 : 8 * kRelativeNoise * kMaxKeptOriginDistance;
  double extent = 0;
  for (int axis = 0; axis < 3; ++axis) {
    origin.at_corner[axis] += space.local_from_world.rows[axis][3];
    extent += space.bounds.high[axis] - space.bounds.low[axis];
    tile.low[axis] = static_cast<float>(space.bounds.low[axis] - margin);
    tile.high[axis] = static_cast<float>(space.bounds.high[axis] + margin);
  }
  tile.units_per_depth = get_l1_norm(direction.at_corner);
  tile.depth_per_unit = 1 / tile.units_per_depth;
  tile.near = camera.near;
  tile.far = camera.far;
  tile.tolerance_per_s = static_cast<float>(rays.tolerance.per_t * space.least_stretch * tile.depth_per_unit);
  tile.max_tolerance = static_cast<float>(rays.tolerance.share_of_feature * space.feature);
  tile.tolerance_growth = static_cast<float>(
      hn::GetLane(get_local_tolerance_growth(make_record(space), all_doubles(rays.tolerance.growth))));

  const bool keeps_origin =
      !space.marched && get_l1_norm(origin.at_corner) <= kMaxKeptOriginDistance && camera.near >= 0;
  const Doubles speed = all_doubles(tile.units_per_depth), unit = all_doubles(tile.depth_per_unit),
                block_side = all_doubles(kBlockSide);
  Doubles largest_base = all_doubles(0);
  for (int i = 0; i < kBlocksPerTile; i += kDoubleLanes) {
    // A tile's blocks are laid out like a block's pixels.
    const Doubles column = load(kPixelCorners.x, i), row = load(kPixelCorners.y, i),
                  skip = hn::LoadU(kDoubles, sighting.block_skips + i);
    const Doubles base =
        keeps_origin ? all_doubles(0) : hn::IfThenZeroElse(skip == all_doubles(kInfinity), skip);
    for (int axis = 0; axis < 3; ++axis) {
      const auto get_step = [&](const PixelVector& v) HWY_ATTR {
        return hn::MulAdd(column, all_doubles(v.per_x[axis]), row * all_doubles(v.per_y[axis]));
      };
      const Doubles origin_step = get_step(origin), direction_step = get_step(direction),
                    along = hn::MulAdd(direction_step, block_side, all_doubles(direction.at_corner[axis])),
                    from = hn::MulAdd(origin_step, block_side, all_doubles(origin.at_corner[axis]));
      store_rounded(along * unit, tile.direction[axis], i);
      store_rounded(hn::MulAdd(base, along, from), tile.origin[axis], i);
      store_rounded(origin_step, tile.origin_step[axis], i);
      store_rounded(direction_step * unit, tile.direction_step[axis], i);
    }
    hn::StoreU(base, kDoubles, &tile.base_depth[i]);
    store_rounded(base * speed, tile.base_s, i);
    store_rounded((all_doubles(tile.near) - base) * speed, tile.near_s, i);
    store_rounded((skip - base) * speed, tile.skip_s, i);
    store_rounded((all_doubles(tile.far) - base) * speed, tile.far_s, i);
    store_rounded(hn::MulAdd(base, all_doubles(rays.tolerance.per_t), all_doubles(rays.footprint[0])) *
                      all_doubles(space.least_stretch),
                  tile.tolerance, i);
    largest_base = hn::Max(largest_base, hn::Abs(base));
  }
  const double depth = hn::GetLane(hn::MaxOfLanes(kDoubles, largest_base));
  const double divergence = kTileSide * (get_l1_norm(direction.per_x) + get_l1_norm(direction.per_y));
  const double width =
      kTileSide * (get_l1_norm(origin.per_x) + get_l1_norm(origin.per_y)) + depth * divergence;
  return width < 4 * extent && divergence < tile.units_per_depth / 2 &&
         get_l1_norm(origin.at_corner) + depth * tile.units_per_depth + width < 1e17;
}

void trace_blocks(const Object& object, int object_index, const TileRays& tile, const Rays& rays,
                  const TraceOptions& options, Hits& hits) {
  LocalRays local;
  Column<float> offsets, scales;
  if (!(object.marched() ? generate_rays<true> : generate_rays<false>)(tile, hits.t, local, offsets, scales))
    return;
  LocalHits found;
  object.geometry().trace(local, options, found);
  const bool may_stall = object.marched() && options.details;
  for (int i = 0; i < kBatch; i += kLanes) {
    store(hn::MulAdd(load(found.t, i), load(scales, i), load(offsets, i)), found.t, i);
    if (may_stall)
      store(hn::MulAdd(load(found.stalled_at, i), load(scales, i), load(offsets, i)), found.stalled_at, i);
  }
  RayMap map;
  for (int i = 0; i < kBatch; i += kDoubleLanes) {
    store(all_doubles(tile.base_depth[i / kPixelsPerBlock]), map.offset, i);
    store(all_doubles(tile.depth_per_unit), map.scale, i);
  }
  merge_hits(object.space(), object_index, rays, map, found, options, hits);
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(prepare_blocks);
HWY_EXPORT(trace_blocks);

bool prepare_tile_rays(const LocalSpace& space, const Sighting& sighting, const PixelRays& camera, double x,
                       double y, const Rays& rays, TileRays& tile) {
  return HWY_DYNAMIC_DISPATCH(prepare_blocks)(space, sighting, camera, x, y, rays, tile);
}

bool trace_tile(const Object& object, const Sighting& sighting, const PixelRays& camera, double x, double y,
                const Rays& rays, const TraceOptions& options, Hits& hits) {
  TileRays tile;
  if (!prepare_tile_rays(object.space(), sighting, camera, x, y, rays, tile)) return false;
  HWY_DYNAMIC_DISPATCH(trace_blocks)(object, sighting.object, tile, rays, options, hits);
  return true;
}

}  // namespace shadecast
#endif
