// Generates one vector of a tile's local rays. This is included after ray_transform-inl.h, in the same way.

// The members of TileRays for each lane's block and pixel.
struct TileLanes {
  Vec3<Floats> origin, direction, origin_step, direction_step;
  Floats base_s, near_s, skip_s, far_s, tolerance;
};

// The results of the square root and the divisions. A kernel computes them in a loop of their own, where no
// other instruction waits for them.
struct TileDirection {
  Floats speed, scale;
  Vec3<Floats> inverse;
};

HWY_INLINE TileDirection measure_tile_direction(const TileLanes& lanes) {
  const Vec3<Floats> direction = lanes.direction_step + lanes.direction;
  const ClippedRay<Floats> ray = make_unclipped_ray(lanes.origin, direction, {lanes.skip_s, lanes.far_s});
  return {ray.speed, ray.scale, invert_direction(direction, all(1))};
}

// s = offset + local t * scale. A mesh's rays keep their origins.
HWY_INLINE NormalizedRay<Floats> generate_tile_ray(Record<TileRays> tile, bool marched,
                                                   const TileLanes& lanes, const TileDirection& measured) {
  const Vec3<Floats> origin =
      get_ray_point(lanes.origin_step, lanes.direction_step, lanes.base_s) + lanes.origin;
  const RaySpan<Floats> span = clip_to_box({lanes.skip_s, lanes.far_s}, tile.get(&TileRays::low),
                                           tile.get(&TileRays::high), origin, measured.inverse);
  return normalize_ray(
      {origin, lanes.direction_step + lanes.direction, measured.speed, measured.scale, span},
      marched ? span.enter : all(0), lanes.near_s,
      {lanes.tolerance, tile.get(&TileRays::tolerance_per_s), tile.get(&TileRays::max_tolerance)});
}
