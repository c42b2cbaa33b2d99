// Comparing a point with a shadow map. Included for Highway's vectors and for emitted code.

// Where a point falls in the map. One that no slice covers is put in the middle of slice 0.
struct MapPoint {
  Floats slice;             // -1 if none covers it
  Floats x, y;              // in texels, from the slice's top left corner
  Floats depth, texel;      // and the width of a texel there
  Floats slope_x, slope_y;  // of the receiver, as depth per texel
  Floats fade;
  Ints first_row;  // of the slice
};

// A point and its normal in the view space of a slice.
struct SlicePoint {
  Vec3<Floats> position, normal;
  Floats focal;
};

HWY_INLINE Mask is_flag_set(Ints flag) { return hn::RebindMask(kFloats, flag > hn::Zero(kInts)); }

// Ties go to z, and then to y.
HWY_INLINE Floats select_cube_face(const Vec3<Floats>& p) {
  const Floats largest = p.largest_magnitude();
  const Mask on_z = hn::Abs(p.z) == largest, on_y = hn::Abs(p.y) == largest;
  const Floats along = hn::IfThenElse(on_z, p.z, hn::IfThenElse(on_y, p.y, p.x));
  return hn::IfThenElse(on_z, all(4), hn::IfThenElseZero(on_y, all(2))) +
         hn::IfThenElseZero(along < all(0), all(1));
}

HWY_INLINE Mask is_in_cascade(Record<ShadowSlice> slice, const Vec3<Floats>& p) {
  const Vec3<Floats> offset = p - slice.get(&ShadowSlice::centre);
  return offset.dot(offset) < slice.get(&ShadowSlice::radius) * slice.get(&ShadowSlice::radius);
}

HWY_INLINE SlicePoint transform_to_slice(Record<ShadowSlice> slice, const Vec3<Floats>& p,
                                         const Vec3<Floats>& normal) {
  const auto rows = slice.at(&ShadowSlice::view_from_map);
  const auto rotate = [&](const Vec3<Floats>& v) HWY_ATTR {
    return Vec3<Floats>{rows[0].get().dot(v), rows[1].get().dot(v), rows[2].get().dot(v)};
  };
  return {rotate(p) + Vec3<Floats>{rows[0][3].get(), rows[1][3].get(), rows[2][3].get()}, rotate(normal),
          slice.get(&ShadowSlice::focal)};
}

// `p` is in map space, and `view` in the space of `slice`. With `one_sided`, a point whose normal faces away
// from the light gets a NaN depth, which is in shadow.
HWY_INLINE MapPoint project_to_map(Record<ShadowMap> map, const Vec3<Floats>& p, Floats slice,
                                   const SlicePoint& view, bool one_sided) {
  const Floats size = hn::ConvertTo(kFloats, map.get(&ShadowMap::resolution)), middle = size * all(0.5F),
               limit = middle - all(kGuardTexels - 0.75F), depth = view.position.z;
  const Mask perspective = is_flag_set(map.get(&ShadowMap::perspective));
  const Floats scale = view.focal / hn::IfThenElse(perspective, depth, all(1)), texel = all(1) / scale;
  const Floats x = view.position.x * scale, y = view.position.y * scale;
  const Mask covered = hn::And(hn::And(hn::Abs(x) <= limit, hn::Abs(y) <= limit), depth > all(0));
  const Floats start = map.get(&ShadowMap::fade_start), end = map.get(&ShadowMap::fade_end);
  const Floats fade = (p.dot(p) - start * start) * (all(1) / (end * end - start * start));
  const Floats per_facing = texel * hn::IfThenElse(perspective, depth, all(1)) /
                            hn::IfThenElse(perspective, view.normal.dot(view.position), view.normal.z);
  return {hn::IfThenElse(covered, slice, all(-1)),
          middle + hn::IfThenElseZero(covered, x),
          middle + hn::IfThenElseZero(covered, y),
          one_sided ? hn::IfThenElse(per_facing > all(0), all(NAN), depth) : depth,
          texel,
          hn::Abs(view.normal.x * per_facing),
          hn::Abs(view.normal.y * per_facing),
          hn::IfThenElse(covered, hn::IfThenElseZero(fade > all(0), hn::Min(fade, all(1))), all(1)),
          hn::ConvertTo(kInts, hn::IfThenElseZero(covered, slice) * size)};
}

// A texel shadows a point if it is nearer than the receiver's own surface could be there. That surface may
// rise by its slope, and by 45 degrees more, for every texel that lies between them. So the bias is next to
// nothing under the point itself, which keeps shadows attached, and it follows the map's own scale.
HWY_INLINE MapPoint add_receiver_bias(Record<ShadowMap> map, MapPoint point) {
  constexpr float kMaxSlope = 100;  // a steeper surface gets too little light for acne to show
  const auto limit_slope = [&](Floats slope) HWY_ATTR {
    const Floats limit = point.texel * all(kMaxSlope);
    return hn::IfThenZeroElse(is_flag_set(map.get(&ShadowMap::biased)),
                              hn::IfThenElse(slope < limit, slope, limit) + point.texel);
  };
  point.slope_x = limit_slope(point.slope_x);
  point.slope_y = limit_slope(point.slope_y);
  point.depth = point.depth * all(1 - 4 * kRelativeNoise) - (point.slope_x + point.slope_y) * all(0.25F);
  return point;
}

// The index of the first texel of a window of `size` x `size` around the point, and that texel's centre
// relative to the point.
struct FilterWindow {
  Ints corner;
  Floats offset_x, offset_y;
};

HWY_INLINE FilterWindow locate_window(Record<ShadowMap> map, const MapPoint& point, Floats size) {
  const Floats radius = (size - all(1)) * all(0.5F);
  const Floats left = hn::Floor(point.x - radius), top = hn::Floor(point.y - radius);
  return {(hn::ConvertTo(kInts, top) + point.first_row) * map.get(&ShadowMap::resolution) +
              hn::ConvertTo(kInts, left),
          left + all(0.5F) - point.x, top + all(0.5F) - point.y};
}

// Along one axis, the filter's integral over the texel whose centre is `offset` from the point. `tent` is 1
// for a tent and 0 for a box.
template <class Vector>
HWY_INLINE Vector compute_texel_weight(Vector offset, Vector inverse_half_width, Vector tent) {
  const auto constant = [](float value) HWY_ATTR { return hn::Set(hn::DFromV<Vector>(), value); };
  const auto integrate_to = [&](float side) HWY_ATTR {
    const Vector u =
        hn::Min(hn::Max((offset + constant(side)) * inverse_half_width, constant(-1)), constant(1));
    return u * (constant(1) + tent - tent * hn::Abs(u)) * constant(0.5F);
  };
  return integrate_to(0.5F) - integrate_to(-0.5F);
}

// The receiver's nearest possible depth at a row of texels.
HWY_INLINE Floats compute_row_depth(const MapPoint& point, Floats offset_y) {
  return point.depth - point.slope_y * hn::Abs(offset_y);
}

template <class Vector>
HWY_INLINE auto is_texel_lit(Vector texel_depth, Vector row_depth, Vector slope_x, Vector offset_x) {
  return texel_depth + slope_x * hn::Abs(offset_x) >= row_depth;
}

HWY_INLINE Floats apply_fade(Floats visibility, Floats fade) {
  return all(1) - (all(1) - visibility) * (all(1) - fade);
}
