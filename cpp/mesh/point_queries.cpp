// Walking the point tree: the nearest triangle, and the winding number.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/local_rays.h"
#include "base/simd.h"
#include "mesh/point_tree.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/point_queries.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "mesh/point_tree-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {
namespace {

#include "mesh/bvh/patch-inl.h"

HWY_INLINE PatchBounds load_patches(const Node& node, int first) {
  return {ways(node.low, first),  ways(node.high, first),   ways(node.centre, first),
          ways(node.axis, first), ways(node.radius, first), ways(node.thickness, first)};
}

// A leaf's triangles, as seen from a point.
class LeafView {
 public:
  HWY_INLINE LeafView(const PointTree& tree, size_t index, const Point& point)
      : leaf((*tree.leaves)[index]),
        rounding(tree.levels[0][index / kWays].rounding[index % kWays]),
        used(tree.leaves->used(index)),
        point_(broadcast3<float>(point[0], point[1], point[2])) {}

  HWY_INLINE Corners<Floats> corners(int first) const {
    const auto [a, b, c] = corners_of(leaf, first);
    return {a - point_, b - point_, c - point_};
  }

  const Cluster& leaf;
  float rounding;
  unsigned used;  // a bit for each triangle

 private:
  Vec3<Floats> point_;
};

template <bool kUneven>
class Search {
 public:
  Search(const PointTree& tree, const Point& point, double limit, const Metric* metric)
      : tree_(tree), exact_(point), point_(point), metric_(metric), best_{limit} {
    // From so far off float32 tells no triangles apart, and squares would overflow.
    constexpr double kFar = 1e12;
    const double size = std::abs(point[0]) + std::abs(point[1]) + std::abs(point[2]);
    for (double& each : point_) each *= size > kFar ? kFar / size : 1;
    slack_ = static_cast<float>(3e-7 * std::min(size, kFar));
    shorten(static_cast<float>(std::min(limit, 1e18)));
  }

  Nearest run() {
    descend(std::ssize(tree_.levels) - 1, 0);
    judge();
    return best_;
  }

 private:
  // The surface is known to be within `distance`.
  HWY_INLINE void shorten(float distance) { reach_ = std::min(reach_, distance * (1 + 1e-6F) + slack_); }

  template <class Vector>
  HWY_INLINE Corners<Vector> measured(const Corners<Vector>& corners) const {
    if constexpr (!kUneven) return corners;
    const auto times = [&](const Vec3<Vector>& v) HWY_ATTR {
      const auto row = [&](int i) HWY_ATTR {
        const Point& m = metric_->matrix[i];
        return v.dot({constant<Vector>(m[0]), constant<Vector>(m[1]), constant<Vector>(m[2])});
      };
      return Vec3<Vector>{row(0), row(1), row(2)};
    };
    return {times(corners.a), times(corners.b), times(corners.c)};
  }

  // The squared distance that a node's children are at least.
  HWY_INLINE Floats gaps(const Node& node, int first) const {
    const auto [box, disc] =
        compute_patch_distance(load_patches(node, first), broadcast3<float>(point_[0], point_[1], point_[2]));
    if constexpr (!kUneven) return hn::Max(box.x + box.y + box.z, disc);
    const auto& weights = metric_->axis_weights;
    return hn::Max(box.dot(broadcast3(weights[0], weights[1], weights[2])),
                   disc * all(metric_->least_weight));
  }

  void descend(ptrdiff_t level, size_t index) {
    // Floats that are not negative sort like their bits, the last four of which are given up to name the
    // child.
    using Ints = hn::Vec<decltype(kInts)>;
    Ints keys[kWays / kLanes];
    for (int i = 0; i < kWays; i += kLanes) {
      const Ints gap = hn::BitCast(kInts, gaps(tree_.levels[level][index], i));
      keys[i / kLanes] = hn::Or(hn::And(gap, hn::Set(kInts, -kWays)), hn::Iota(kInts, i));
    }
    while (true) {
      Ints least = keys[0];
      for (const Ints& each : keys) least = hn::Min(least, each);
      least = hn::MinOfLanes(kInts, least);
      const int32_t key = hn::GetLane(least);
      if ((key & -kWays) > std::bit_cast<int32_t>(reach_ * reach_)) return;
      for (Ints& each : keys) each = hn::IfThenElse(each == least, hn::Set(kInts, INT32_MAX), each);
      const size_t child = index * kWays + key % kWays;
      level == 0 ? sift(child) : descend(level - 1, child);
    }
  }

  // Notes the triangles of a leaf that may be the nearest.
  HWY_INLINE void sift(size_t index) {
    const LeafView view(tree_, index, point_);
    alignas(64) float squares[kWays];
    Floats least = all(kInfinity);
    for (int i = 0; i < kWays; i += kLanes) {
      const Floats square = find_closest_to_origin(measured(view.corners(i))).square;
      hn::Store(square, kFloats, squares + i);
      least = hn::Min(least, square);
    }
    shorten(std::sqrt(hn::GetLane(hn::MinOfLanes(kFloats, least))) + view.rounding);
    const Floats limit = all((reach_ + view.rounding) * (reach_ + view.rounding));
    unsigned near = 0;
    for (int i = 0; i < kWays; i += kLanes) near |= bits_of(hn::Load(kFloats, squares + i) <= limit, i);
    if (waiting_ + kWays > kRoom) judge();
    for (near &= view.used; near != 0; near &= near - 1) {
      const int way = std::countr_zero(near);
      faces_[waiting_] = view.leaf.faces[way];
      __builtin_prefetch(&tree_.faces[faces_[waiting_]]);
      at_least_[waiting_++] = std::sqrt(squares[way]) - view.rounding;
    }
  }

  // Measures the noted triangles that are still in the running.
  void judge() {
    int kept = 0;
    for (int i = 0; i < waiting_; ++i) {
      faces_[kept] = faces_[i];
      kept += at_least_[i] <= reach_ ? 1 : 0;
    }
    waiting_ = 0;
    for (int first = 0; first < kept; first += kDoubleLanes) {
      const auto found =
          find_closest_to_origin(measured(exact_corners(tree_, &faces_[first], kept - first, exact_)));
      const Doubles least = hn::MinOfLanes(kDoubles, found.square);
      const double distance = std::sqrt(hn::GetLane(least));
      if (!(distance < best_.distance)) continue;
      const intptr_t lane = hn::FindFirstTrue(kDoubles, found.square == least);
      alignas(64) double u[kDoubleLanes], v[kDoubleLanes];
      hn::Store(found.u, kDoubles, u);
      hn::Store(found.v, kDoubles, v);
      best_ = {distance, static_cast<int32_t>(faces_[first + lane]), u[lane], v[lane]};
    }
  }

  static constexpr int kRoom = 96;

  const PointTree& tree_;
  const Point& exact_;
  Point point_;
  const Metric* metric_;
  Nearest best_;
  float slack_, reach_ = kInfinity;
  std::array<uint32_t, kRoom> faces_;
  std::array<float, kRoom> at_least_;
  int waiting_ = 0;
};

// Sums solid angles. Patches that are `ratio` times their radius away count as dipoles.
class Winding {
 public:
  Winding(const PointTree& tree, const Point& point, float ratio)
      : tree_(tree), point_(point), ratio_(ratio) {}

  double run(double& clearance) {
    const Floats sum = descend(std::ssize(tree_.levels) - 1, 0);
    clearance = hn::GetLane(hn::MinOfLanes(kFloats, clearance_)) - 1e-5;
    return (hn::GetLane(hn::SumOfLanes(kFloats, sum)) + exact_) / (4 * std::numbers::pi);
  }

 private:
  Floats descend(ptrdiff_t level, size_t index) {
    const Node& node = tree_.levels[level][index];
    Floats sum = all(0);
    unsigned near = 0;
    for (int i = 0; i < kWays; i += kLanes) {
      const Floats radius = ways(node.radius, i);
      const auto [distance, height, solid_angle] = compute_dipole(
          load_patches(node, i), ways(node.area, i), broadcast3<float>(point_[0], point_[1], point_[2]));
      const Mask close = distance < radius * all(ratio_);
      const Mask last_look = level == 0 ? radius > all(0) : hn::AndNot(close, radius > all(0));
      clearance_ = hn::IfThenElse(
          last_look,
          hn::Min(clearance_, hn::Max(distance - radius, hn::Abs(height) - ways(node.thickness, i))),
          clearance_);
      sum += hn::IfThenZeroElse(close, solid_angle);
      near |= bits_of(close, i);
    }
    for (; near != 0; near &= near - 1) {
      const size_t child = index * kWays + std::countr_zero(near);
      sum += level == 0 ? add_leaf(child) : descend(level - 1, child);
    }
    return sum;
  }

  HWY_INLINE Floats add_leaf(size_t index) {
    const LeafView view(tree_, index, point_);
    const Floats used = all(static_cast<float>(std::popcount(view.used)));
    Floats sum = all(0);
    unsigned unsure = 0;
    for (int i = 0; i < kWays; i += kLanes) {
      const auto angle = SolidAngle<Floats>(view.corners(i));
      const Mask touching = angle.may_touch(all(kSolidAngleRounding * view.rounding)),
                 wanted = hn::Iota(kFloats, i) < used;
      sum += hn::IfThenElseZero(hn::AndNot(touching, wanted), angle.value());
      unsure |= bits_of(touching, i);
    }
    if (unsure != 0) add_exactly(view.leaf, unsure & view.used);
    return sum;
  }

  void add_exactly(const Cluster& leaf, unsigned chosen) {
    std::array<uint32_t, kWays> faces;
    int count = 0;
    for (; chosen != 0; chosen &= chosen - 1) faces[count++] = leaf.faces[std::countr_zero(chosen)];
    for (int first = 0; first < count; first += kDoubleLanes) {
      const Doubles angles =
          SolidAngle<Doubles>(exact_corners(tree_, &faces[first], count - first, point_)).value();
      const auto wanted = hn::Iota(kDoubles, first) < all_doubles(count);
      exact_ += hn::GetLane(hn::SumOfLanes(kDoubles, hn::IfThenElseZero(wanted, angles)));
    }
  }

  const PointTree& tree_;
  const Point& point_;
  float ratio_;
  double exact_ = 0;
  Floats clearance_ = all(kInfinity);
};

}  // namespace

Nearest find_nearest(const PointTree& tree, const Point& point, double limit, const Metric* metric) {
  return metric != nullptr ? Search<true>(tree, point, limit, metric).run()
                           : Search<false>(tree, point, limit, metric).run();
}

double winding_number(const PointTree& tree, const Point& point, float ratio, double& clearance) {
  return Winding(tree, point, ratio).run(clearance);
}

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::mesh {

HWY_EXPORT(find_nearest);
HWY_EXPORT(winding_number);

Nearest PointTree::nearest(const Point& point, double limit, const Metric* metric) const {
  if (levels.empty() || !std::isfinite(point[0] + point[1] + point[2])) return {limit};
  return HWY_DYNAMIC_DISPATCH(find_nearest)(*this, point, limit, metric);
}

Side PointTree::side_of(const Point& point) const {
  if (levels.empty() || !(std::abs(point[0]) + std::abs(point[1]) + std::abs(point[2]) < 4))
    return {false, 0};
  double excess = 0, clearance = 0;
  for (const auto& [ratio, uncertainty] : kWindingPasses) {
    const double winding = HWY_DYNAMIC_DISPATCH(winding_number)(*this, point, ratio, clearance);
    excess = (closed ? std::abs(winding) : winding) - kWindingThreshold;  // a closed mesh may be inside out
    if (std::abs(excess) > uncertainty) break;
  }
  return {excess > 0, clearance};
}

}  // namespace shadecast::mesh
#endif
