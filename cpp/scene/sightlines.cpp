#include "scene/sightlines.h"

#include <algorithm>
#include <utility>

#include "scene/tile_rays.h"

namespace shadecast {

Column<double> Sighting::skip_to() const {
  Column<double> result;
  constexpr ptrdiff_t kPixels = kBatch / kBlocksPerTile;
  for (int block = 0; block < kBlocksPerTile; ++block)
    std::fill_n(&result[block * kPixels], kPixels, block_skips[block]);
  return result;
}

std::optional<Sighting> Candidate::seen_by(int tile) const {
  const double* blocks = &(*skip_to)[ptrdiff_t{tile} * kBlocksPerTile];
  if (std::all_of(blocks, blocks + kBlocksPerTile, [](double skip) { return skip == kInfinity; }))
    return std::nullopt;
  return Sighting{index, blocks};
}

// By default the tolerance is a quarter of a pixel, but never enough to bloat a shape in a tiny image.
void Sightlines::prepare(Rays& rays, int count) const {
  const auto pixel = [](const PixelVector& v) {
    return std::min(Eigen::Vector3d(v.per_x.data()).norm(), Eigen::Vector3d(v.per_y.data()).norm()) / 4;
  };
  const double per_depth = pixel(camera_.direction);
  rays.count = count;
  rays.tolerance = epsilon_ ? Tolerance::fixed() : Tolerance{per_depth, 1e-3, std::min(per_depth, 1e-3)};
  std::fill_n(rays.footprint.begin(), count, epsilon_.value_or(pixel(camera_.origin)));
  std::fill_n(rays.t_min.begin(), count, camera_.near);
  std::fill_n(rays.t_max.begin(), count, camera_.far);
}

Spread Sightlines::spread(double half_side) const {
  Spread result{};
  for (int axis = 0; axis < 3; ++axis) {
    result.origin_edges[0][axis] = half_side * camera_.origin.per_x[axis];
    result.origin_edges[1][axis] = half_side * camera_.origin.per_y[axis];
    result.direction_edges[0][axis] = half_side * camera_.direction.per_x[axis];
    result.direction_edges[1][axis] = half_side * camera_.direction.per_y[axis];
  }
  return result;
}

// The cone pre-pass: one cone for each tile, and then for each block of the tiles that reach a field.
std::vector<Candidate> Sightlines::find_candidates(const Region& strip) const {
  Rays tiles, blocks;
  prepare(tiles, kTilesPerStrip);
  aim_rays(camera_, kTileCentres, strip.x, strip.y, tiles);
  for (int tile = 0; tile < kTilesPerStrip; ++tile) {
    if (tile * kTileSide >= strip.width) tiles.t_max[tile] = -kInfinity;
  }
  const Spread tile_spread = spread(kTileSide / 2.0);
  blocks.count = 0;
  std::vector<Candidate> candidates;
  const auto consider = [&](int index) {
    const Object& object = scene_.objects()[index];
    if (!selection_.includes(object)) return;
    Column<double> tile_skip;
    std::fill_n(tile_skip.begin(), kTilesPerStrip, camera_.near);
    if (!object.advance_bundles(tiles, tile_spread, tile_skip)) return;
    Candidate& candidate = candidates.emplace_back();
    candidate.index = index;
    candidate.nearest = *std::min_element(tile_skip.begin(), tile_skip.begin() + kTilesPerStrip);
    candidate.skip_to = std::make_unique_for_overwrite<Column<double>>();
    for (ptrdiff_t tile = 0; tile < kTilesPerStrip; ++tile)
      std::fill_n(&(*candidate.skip_to)[tile * kBlocksPerTile], kBlocksPerTile, tile_skip[tile]);
    if (!object.marched()) return;
    if (blocks.count == 0) {
      prepare(blocks, kBatch);
      aim_rays(camera_, kBlockCentres, strip.x, strip.y, blocks);
    }
    if (!object.advance_bundles(blocks, spread(kBlockSide / 2.0), *candidate.skip_to)) candidates.pop_back();
  };
  scene_.visit([&](const PlainBox& box) { return any_bundle_meets(box, tiles, tile_spread); }, consider);
  std::ranges::sort(candidates, {},
                    [](const Candidate& each) { return std::pair(each.nearest, each.index); });
  return candidates;
}

void Sightlines::trace(std::span<const Sighting> sightings, bool all_in_sight, double x, double y, bool aim,
                       const TraceOptions& options, Rays& rays, Hits& hits) const {
  // Where each of many meshes gets only a few of the rays, sharing those out by the tree is quicker.
  const auto is_mesh = [&](const Sighting& each) { return !scene_.objects()[each.object].marched(); };
  if (all_in_sight && sightings.size() > 16 && std::ranges::all_of(sightings, is_mesh)) {
    aim_rays(camera_, kPixelCorners, x, y, rays);
    return scene_.trace(rays, options, hits, selection_);
  }
  bool aimed = aim;
  if (aimed) aim_rays(camera_, kPixelCorners, x, y, rays);
  hits.reset(kBatch, options);
  for (const Sighting& each : sightings) {
    const Object& object = scene_.objects()[each.object];
    if (trace_tile(object, each, camera_, x, y, rays, options, hits)) continue;
    if (!std::exchange(aimed, true)) aim_rays(camera_, kPixelCorners, x, y, rays);
    object.trace(each.object, rays, each.skip_to(), options, hits);
  }
}

}  // namespace shadecast
