// Sixteen rays that run together. Highway includes this once for each target.
#if defined(SHADECAST_MESH_BUNDLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_MESH_BUNDLE_INL_H
#undef SHADECAST_MESH_BUNDLE_INL_H
#else
#define SHADECAST_MESH_BUNDLE_INL_H
#endif

#include <bit>

#include "base/local_rays.h"
#include "mesh/triangle-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {

HWY_INLINE float least_of(Floats lanes) { return hn::GetLane(hn::MinOfLanes(kFloats, lanes)); }
HWY_INLINE float most_of(Floats lanes) { return hn::GetLane(hn::MaxOfLanes(kFloats, lanes)); }

// The axes of a ray, turned so that it runs well along the last.
HWY_INLINE Axes turned_axes(const LocalRays& rays, int ray) {
  static constexpr std::array<Axes, 3> kTurns{{{1, 2, 0}, {2, 0, 1}, {0, 1, 2}}};
  const float x = std::abs(rays.direction[0][ray]), y = std::abs(rays.direction[1][ray]),
              z = std::abs(rays.direction[2][ray]);
  return kTurns[(z > std::max(x, y) ? 2 : 0) | (y >= z && y > x ? 1 : 0)];
}

// Whether those of the 16 rays from `first` on that have a bit in `live` share most of the tree's nodes, and
// can all be turned alike.
HWY_INLINE bool run_together(const LocalRays& rays, int first, unsigned live) {
  constexpr float kWidestGap = 0.06F;  // in local space the mesh is about one unit across
  const int leader = first + std::countr_zero(live);
  const auto gap = [&](const Column3<float>& v, int i) HWY_ATTR {
    return (load3(v.data(), first + i) - broadcast3(v[0][leader], v[1][leader], v[2][leader]))
        .sum_of_magnitudes();
  };
  unsigned near = 0, opposed = 0;
  for (int i = 0; i < kWays; i += kLanes) {
    const Floats angle = gap(rays.direction, i);
    near |= bits_of(gap(rays.origin, i) + angle <= all(kWidestGap), i);
    opposed |= bits_of(angle > all(0.35F), i);
  }
  return (opposed & live) == 0 && 2 * std::popcount(near & live) > std::max(4, std::popcount(live));
}

class Bundle {
 public:
  // Also stores the rays' x / z and y / z, in the turned axes.
  HWY_INLINE void measure(const LocalRays& rays, int first_ray, unsigned live,
                          std::array<Column<float>, 2>& slopes) {
    constexpr float kMargin = 3e-5F;  // above the rounding of a shear
    first = first_ray;
    const int leader = first + std::countr_zero(live);
    axes = turned_axes(rays, leader);
    base_ = rays.origin[axes[2]][leader];
    for (int axis = 0; axis < 2; ++axis) {
      Floats low = all(kInfinity), high = all(-kInfinity), least = low, most = high;
      for (int i = first; i < first + kWays; i += kLanes) {
        const Mask wanted = load(rays.start, i) <= load(rays.end, i);
        const Floats slope =
                         load(rays.direction[axes[axis]], i) * (all(1) / load(rays.direction[axes[2]], i)),
                     place = load(rays.origin[axes[axis]], i) +
                             slope * (all(base_) - load(rays.origin[axes[2]], i));
        store(slope, slopes[axis], i);
        low = hn::IfThenElse(wanted, hn::Min(low, place), low);
        high = hn::IfThenElse(wanted, hn::Max(high, place), high);
        least = hn::IfThenElse(wanted, hn::Min(least, slope), least);
        most = hn::IfThenElse(wanted, hn::Max(most, slope), most);
      }
      spreads_[axis] = {least_of(low) - kMargin, most_of(high) + kMargin,
                        (least_of(least) + most_of(most)) / 2, (most_of(most) - least_of(least)) / 2};
    }
  }

  // Looks for a guide: a ray that all of these stay within `leeway` of along each axis, at every t.
  HWY_INLINE bool find_guide(const LocalRays& rays, unsigned live, float leeway) {
    // The middle of a square of 4 x 4 and of a line of 16 lies between these two.
    const bool centred = (live >> 5 & live >> 10 & 1) != 0;
    const int a = first + (centred ? 5 : std::countr_zero(live)), b = centred ? first + 10 : a;
    for (int axis = 0; axis < 3; ++axis) {
      origin[axis] = (rays.origin[axis][a] + rays.origin[axis][b]) / 2;
      direction[axis] = (rays.direction[axis][a] + rays.direction[axis][b]) / 2;
    }
    const auto gap = [&](const Column3<float>& v, const std::array<float, 3>& guide, int i) HWY_ATTR {
      return (load3(v.data(), first + i) - broadcast3(guide[0], guide[1], guide[2])).largest_magnitude();
    };
    unsigned near = 0;
    Floats earliest = all(kInfinity);
    for (int i = 0; i < kWays; i += kLanes) {
      const Floats from = load(rays.start, first + i), to = load(rays.end, first + i);
      near |= bits_of(gap(rays.origin, origin, i) + to * gap(rays.direction, direction, i) <= all(leeway), i);
      earliest = hn::IfThenElse(from <= to, hn::Min(earliest, from), earliest);
    }
    start = least_of(earliest);
    return (near & live) == live;
  }

  // A bit for each triangle that may lie in the rays' way.
  HWY_INLINE unsigned overlapping(const Cluster& cluster) const {
    unsigned ways = 0;
    for (int way = 0; way < kWays; way += kLanes) {
      const auto [a, b, c] = corners_of(cluster, way, axes);
      const Vec3<Floats> depths{a.z - all(base_), b.z - all(base_), c.z - all(base_)};
      const auto overlaps = [&](const Spread& spread, const Vec3<Floats>& places) HWY_ATTR {
        const auto [p, q, r] = depths * all(-spread.slope) + places;
        const Floats fan = depths.largest_magnitude() * all(spread.fan);
        return hn::And(hn::Max(hn::Max(p, q), r) + fan >= all(spread.low),
                       hn::Min(hn::Min(p, q), r) - fan <= all(spread.high));
      };
      ways |= bits_of(hn::And(overlaps(spreads_[0], {a.x, b.x, c.x}), overlaps(spreads_[1], {a.y, b.y, c.y})),
                      way);
    }
    return ways;
  }

  int first;
  Axes axes;
  std::array<float, 3> origin, direction;  // the guide's
  float start;

 private:
  // Along one axis across the rays: where they pass the depth base_, their mean slope, and how far their
  // slopes are from that.
  struct Spread {
    float low, high, slope, fan;
  };

  float base_;
  std::array<Spread, 2> spreads_;
};

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
