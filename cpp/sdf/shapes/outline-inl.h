// The distance to an outline's segments. This is included inside a namespace that defines the vectors, once
// for each of Highway's targets and once for values that emit IR. Only the traversal of the tree differs.

using Line = SegmentTree::Line;
using Branch = SegmentTree::Branch;

struct LineVector {
  Floats x, y, dx, dy, per_square;
};

HWY_INLINE LineVector load_line(const Record<Line>& line) {
  return {line.get(&Line::x), line.get(&Line::y), line.get(&Line::dx), line.get(&Line::dy),
          line.get(&Line::per_square)};
}

HWY_INLINE LineVector gather_line(const Record<SegmentTreeView>& tree, Ints index) {
  const Table<float> lines = tree.get(&SegmentTreeView::lines);
  const Ints first = index * hn::Set(kInts, sizeof(Line) / sizeof(float));
  const auto gather = [&](int member) HWY_ATTR { return hn::GatherIndex(kFloats, lines + member, first); };
  return {gather(0), gather(1), gather(2), gather(3), gather(4)};
}

// From the nearest point of a line to a point.
struct LineOffset {
  Floats x, y, square;
  Mask on_left;
};

HWY_INLINE LineOffset compute_offset(const LineVector& line, Floats x, Floats y) {
  const Floats u = x - line.x, v = y - line.y;
  const Floats t = at_most(all(1), at_least(all(0), hn::MulAdd(u, line.dx, v * line.dy) * line.per_square));
  const Floats a = hn::NegMulAdd(t, line.dx, u), b = hn::NegMulAdd(t, line.dy, v);
  return {a, b, hn::MulAdd(a, a, b * b), line.dx * v > line.dy * u};
}

struct NearestLines {
  Floats left_square, right_square;  // of the distance to the nearest line that has the point on that side
  Floats index;                      // of the nearer of the two
  Floats radius;                     // within which lines still matter
};

// The search starts from the distance to the line that the grid of hints names.
HWY_INLINE NearestLines start_search(const Record<SegmentTreeView>& tree, Floats x, Floats y) {
  const auto find_cell = [&](Floats at, int axis) HWY_ATTR {
    const Floats scaled = (at - tree.at(&SegmentTreeView::bounds)[axis].get()) *
                          tree.at(&SegmentTreeView::cells_per_unit)[axis].get();
    const Floats last = hn::ConvertTo(kFloats, tree.at(&SegmentTreeView::cell_counts)[axis].get()) - all(1);
    return hn::ConvertTo(kInts, hn::IfThenElseZero(scaled > all(0), hn::Min(scaled, last)));
  };
  const Ints cell = find_cell(y, 1) * tree.at(&SegmentTreeView::cell_counts)[0].get() + find_cell(x, 0);
  const LineVector hint = gather_line(tree, hn::GatherIndex(kInts, tree.get(&SegmentTreeView::hints), cell));
  const Floats infinity = all(std::numeric_limits<float>::infinity());
  return {infinity, infinity, all(0),
          hn::MulAdd(hn::Sqrt(compute_offset(hint, x, y).square), all(1.000001F),
                     tree.get(&SegmentTreeView::rounding_error))};
}

HWY_INLINE Mask is_within_radius(const Record<Branch>& branch, Floats x, Floats y, Floats radius) {
  const Floats limit = radius + branch.get(&Branch::radius);
  return compute_offset(load_line(branch.at(&Branch::spine)), x, y).square < limit * limit;
}

HWY_INLINE void add_line(const Record<Line>& line, Floats index, Floats x, Floats y, NearestLines& nearest) {
  const LineOffset offset = compute_offset(load_line(line), x, y);
  nearest.index = hn::IfThenElse(offset.square < hn::Min(nearest.left_square, nearest.right_square), index,
                                 nearest.index);
  const Floats infinity = all(std::numeric_limits<float>::infinity());
  nearest.left_square = hn::Min(nearest.left_square, hn::IfThenElse(offset.on_left, offset.square, infinity));
  nearest.right_square =
      hn::Min(nearest.right_square, hn::IfThenElse(offset.on_left, infinity, offset.square));
}

HWY_INLINE void shrink_radius(const Record<SegmentTreeView>& tree, NearestLines& nearest) {
  nearest.radius = hn::Min(nearest.radius, hn::Sqrt(hn::Min(nearest.left_square, nearest.right_square)) +
                                               tree.get(&SegmentTreeView::rounding_error));
}

// These two test a ray from (x, y) toward +x.
HWY_INLINE Mask may_cross_branch(const Record<Branch>& branch, Floats x, Floats y) {
  return hn::And(x <= branch.get(&Branch::right),
                 hn::And(y >= branch.get(&Branch::bottom), y < branch.get(&Branch::top)));
}
HWY_INLINE Mask crosses_line(const Record<Line>& line, Floats x, Floats y) {
  return hn::And(hn::Xor(line.get(&Line::y) > y, line.get(&Line::end_y) > y),
                 hn::Xor(compute_offset(load_line(line), x, y).on_left, line.get(&Line::dy) <= all(0)));
}

// The side of the nearest line gives the sign, unless a line that is as near disagrees, as at a sharp corner.
// has_odd_crossings(mask) then decides for those lanes.
template <class Parity>
HWY_INLINE Floats compute_signed_distance(const Record<SegmentTreeView>& tree, Floats x, Floats y,
                                          const NearestLines& nearest, const Parity& has_odd_crossings) {
  const auto bounds = tree.at(&SegmentTreeView::bounds);
  const Floats inner = hn::Sqrt(nearest.left_square), outer = hn::Sqrt(nearest.right_square),
               distance = hn::Min(inner, outer);
  const Mask in_bounds = hn::And(hn::And(x > bounds[0].get(), y > bounds[1].get()),
                                 hn::And(x < bounds[2].get(), y < bounds[3].get()));
  const Mask ambiguous =
      hn::And(in_bounds, hn::Abs(inner - outer) < tree.get(&SegmentTreeView::rounding_error));
  const Mask inside = hn::Or(hn::AndNot(ambiguous, hn::And(in_bounds, inner < outer)),
                             compute_if_any(ambiguous, ambiguous, [&]() HWY_ATTR {
                               return hn::And(ambiguous, has_odd_crossings(ambiguous));
                             }));
  return hn::IfThenElse(hn::IsNaN(x + y), x + y, hn::IfThenElse(inside, hn::Neg(distance), distance));
}

struct OutlineGradient {
  Floats x, y;
};

HWY_INLINE OutlineGradient compute_outline_gradient(const Record<SegmentTreeView>& tree, Floats x, Floats y,
                                                    Floats line_index, Floats distance) {
  const LineVector line = gather_line(tree, hn::ConvertTo(kInts, line_index));
  const LineOffset offset = compute_offset(line, x, y);
  // Close to a line, the offset from it is mostly rounding error, so its normal is used.
  const Mask far =
      hn::Abs(distance) > all(1e-4F) * (hn::Abs(x) + hn::Abs(y) + hn::Abs(line.dx) + hn::Abs(line.dy));
  const Floats scale = hn::IfThenElse(far, all(1) / distance, hn::Sqrt(line.per_square));
  return {hn::IfThenElse(far, offset.x, line.dy) * scale,
          hn::IfThenElse(far, offset.y, hn::Neg(line.dx)) * scale};
}
