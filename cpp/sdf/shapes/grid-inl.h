// Trilinear interpolation. This is included inside a namespace that defines the vectors, once for each of
// Highway's targets and once for values that emit IR.

struct GridSample {
  Floats value;
  Vec3<Floats> gradient;
};

HWY_INLINE GridSample interpolate_grid(const Record<GridLayout>& grid, const Vec3<Floats>& point) {
  const auto mix = [](Floats a, Floats b, Floats t) HWY_ATTR { return hn::MulAdd(b - a, t, a); };
  const Vec3<Ints> strides = grid.get(&GridLayout::strides);
  Ints first = hn::Zero(kInts);
  Vec3<Floats> t, scale;
  for (int axis = 0; axis < 3; ++axis) {
    const Floats last = grid.at(&GridLayout::last_indices)[axis].get(),
                 cells_per_unit = grid.at(&GridLayout::cells_per_unit)[axis].get();
    const Floats unclamped = hn::MulAdd(point[axis], cells_per_unit, last * all(0.5F));
    const Floats clamped = hn::IfThenElseZero(unclamped > all(0), hn::Min(unclamped, last));
    const Floats cell = hn::Min(hn::Floor(clamped), last - all(1));
    first = first + hn::ConvertTo(kInts, cell) * strides[axis];
    t[axis] = clamped - cell;
    scale[axis] = hn::IfThenElseZero(clamped == unclamped, cells_per_unit);
  }
  const Table<float> values = grid.get(&GridLayout::values);
  const Ints starts[4] = {first, first + strides.y, first + strides.x, first + strides.x + strides.y};
  Floats edge[4], rise[4];  // along z, at the four corners in x and y
  for (int corner = 0; corner < 4; ++corner) {
    const Floats low = hn::GatherIndex(kFloats, values, starts[corner]);
    rise[corner] = hn::GatherIndex(kFloats, values + 1, starts[corner]) - low;
    edge[corner] = hn::MulAdd(rise[corner], t.z, low);
  }
  const Floats left = mix(edge[0], edge[1], t.y), right = mix(edge[2], edge[3], t.y);
  return {mix(left, right, t.x),
          {(right - left) * scale.x, mix(edge[1] - edge[0], edge[3] - edge[2], t.x) * scale.y,
           mix(mix(rise[0], rise[1], t.y), mix(rise[2], rise[3], t.y), t.x) * scale.z}};
}
