// Searching a segment tree for a vector of points at once.
#include <limits>

#include "base/simd.h"
#include "base/threads.h"
#include "sdf/shapes/outline.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/shapes/outline_search.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "sdf/shapes/outline-inl.h"

// Visits the leaves under every branch that `accepts` passes, those on the side of `point` first.
template <class Accepts, class Visit>
HWY_INLINE void traverse(const SegmentTree& tree, std::array<float, 2> point, Accepts accepts, Visit visit) {
  std::array<int, SegmentTree::kStackSize> stack{};
  for (int depth = 1; depth > 0;) {
    const int index = stack[--depth];
    const Branch& branch = tree.branches[index];
    if (hn::AllFalse(kFloats, accepts(make_record(branch)))) continue;
    if (branch.upper == 0) {
      visit(branch);
      continue;
    }
    const bool lower_first = point[branch.axis] < branch.split;
    stack[depth++] = lower_first ? branch.upper : index + 1;
    stack[depth++] = lower_first ? index + 1 : branch.upper;
  }
}

Mask compute_crossing_parity(const SegmentTree& tree, Floats x, Floats y, Mask active) {
  Mask odd = hn::FirstN(kFloats, 0);
  traverse(
      tree, {},
      [&](const Record<Branch>& branch) HWY_ATTR { return hn::And(active, may_cross_branch(branch, x, y)); },
      [&](const Branch& leaf) HWY_ATTR {
        for (int i = leaf.begin; i < leaf.end; ++i)
          odd = hn::Xor(odd, crosses_line(make_record(tree.lines[i]), x, y));
      });
  return odd;
}

}  // namespace

void search_outline(const SegmentTree& tree, const Column<float>* points, int count, Column<float>& distances,
                    Column<float>& lines, Column<float>* gradients) {
  const SegmentTreeView view = tree.get_view();
  const Record<SegmentTreeView> record = make_record(view);
  for (int i = 0; i < padded(count); i += kLanes) {
    if (tree.lines.size() > 4096) checkpoint();
    const Floats x = load(points[0], i), y = load(points[1], i);
    NearestLines nearest = start_search(record, x, y);
    traverse(
        tree, {points[0][i], points[1][i]},
        [&](const Record<Branch>& branch) HWY_ATTR { return is_within_radius(branch, x, y, nearest.radius); },
        [&](const Branch& leaf) HWY_ATTR {
          for (int j = leaf.begin; j < leaf.end; ++j)
            add_line(make_record(tree.lines[j]), all(static_cast<float>(j)), x, y, nearest);
          shrink_radius(record, nearest);
        });
    const Floats distance = compute_signed_distance(record, x, y, nearest, [&](Mask active) HWY_ATTR {
      return compute_crossing_parity(tree, x, y, active);
    });
    store(distance, distances, i);
    store(nearest.index, lines, i);
    if (gradients == nullptr) continue;
    const OutlineGradient gradient = compute_outline_gradient(record, x, y, nearest.index, distance);
    store(gradient.x, gradients[0], i);
    store(gradient.y, gradients[1], i);
  }
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {

HWY_EXPORT(search_outline);

void find_nearest(const SegmentTree& tree, const Column<float>* points, int count, Column<float>& distance,
                  Column<float>& line, Column<float>* gradient) {
  HWY_DYNAMIC_DISPATCH(search_outline)(tree, points, count, distance, line, gradient);
}

}  // namespace shadecast::sdf
#endif
