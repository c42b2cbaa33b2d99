#include "mesh/horizon.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/horizon.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "mesh/point_tree-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {
namespace {

// Heights in the sky are sines of the angle above the plane.
constexpr float kLowest = 0.04F;    // whatever stays below this is not looked at
constexpr float kNarrowest = 0.2F;  // a patch whose sine of half-angle is more than this is taken apart
constexpr float kRounding = 1e-3F;

// Holds a patch of the mesh, none of which is above `top`.
struct Cone {
  float x, y, z, least_cosine, top;
};

class Survey {
 public:
  Survey(const PointTree& tree, const Point& point, const Point& up) : tree_(tree), point_(point), up_(up) {
    cones.reserve(512);
    descend(std::ssize(tree.levels) - 1, 0);
  }

  std::vector<Cone> cones;
  float top_all_round = kLowest;

 private:
  void descend(ptrdiff_t level, size_t index) {
    const Node& node = tree_.levels[level][index];
    const Vec3<Floats> up = broadcast3<float>(up_[0], up_[1], up_[2]),
                       p = broadcast3<float>(point_[0], point_[1], point_[2]);
    alignas(64) std::array<Ways<float>, 5> found;
    unsigned rising = 0, wide = 0;
    for (int i = 0; i < kWays; i += kLanes) {
      const Vec3<Floats> offset = ways(node.centre, i) - p, axis = ways(node.axis, i), tilt = axis.cross(up);
      const Floats slack = p.sum_of_magnitudes() * all(2e-7F), radius = ways(node.radius, i) + slack,
                   distance = hn::Sqrt(offset.dot(offset)), inverse = all(1) / distance,
                   sine = radius * inverse;
      const Floats rise =
          hn::Min(radius, ways(node.thickness, i) + slack + radius * hn::Sqrt(tilt.dot(tilt)));
      const Floats height = offset.dot(up) + rise, gap = hn::Max(distance - radius, all(0));
      rising |= bits_of(hn::And(radius > slack, height > gap * all(top_all_round - kRounding)), i);
      wide |= bits_of(radius > distance * all(level == 0 ? 0.6F : kNarrowest), i);
      const Floats values[] = {offset.x * inverse, offset.y * inverse, offset.z * inverse,
                               hn::Sqrt(all(1) - sine * sine) - all(kRounding),
                               height / gap + all(kRounding)};
      for (int k = 0; k < 5; ++k) hn::Store(values[k], kFloats, &found[k][i]);
    }
    for (unsigned left = rising & ~wide; left != 0; left &= left - 1) {
      const int i = std::countr_zero(left);
      cones.push_back({found[0][i], found[1][i], found[2][i], found[3][i], found[4][i]});
    }
    for (unsigned left = rising & wide; left != 0; left &= left - 1) {
      const size_t child = index * kWays + std::countr_zero(left);
      level == 0 ? add_near((*tree_.leaves)[child]) : descend(level - 1, child);
    }
  }

  // A triangle rises no higher than its top over its distance, nor, if it is underfoot, than its own slope.
  void add_near(const Cluster& leaf) {
    const Vec3<Doubles> up = broadcast3(up_[0], up_[1], up_[2]);
    const Doubles zero = all_doubles(0), one = all_doubles(1);
    Doubles top = zero;
    for (int first = 0; first < kWays; first += kDoubleLanes) {
      const Corners<Doubles> corners = exact_corners(tree_, &leaf.faces[first], kDoubleLanes, point_);
      const Doubles height = hn::Max(hn::Max(corners.a.dot(up), corners.b.dot(up)), corners.c.dot(up));
      const Vec3<Doubles> normal = (corners.b - corners.a).cross(corners.c - corners.a),
                          tilt = normal.cross(up);
      const auto underfoot = normal.dot(corners.a) * normal.dot(up) < zero;
      const Doubles slope = hn::IfThenElse(underfoot, hn::Sqrt(tilt.dot(tilt) / normal.dot(normal)), one);
      const Doubles seen =
          at_most(at_most(one, slope), height / hn::Sqrt(find_closest_to_origin(corners).square));
      top = hn::Max(top, seen);
    }
    top_all_round =
        std::max(top_all_round, static_cast<float>(hn::GetLane(hn::MaxOfLanes(kDoubles, top))) + kRounding);
  }

  const PointTree& tree_;
  const Point &point_, &up_;
};

}  // namespace

void mark(const PointTree& tree, const Point& point, const Point& up, std::span<const DirectionBlock> blocks,
          uint16_t* doubtful) {
  Survey survey(tree, point, up);
  std::erase_if(survey.cones, [&](const Cone& cone) { return cone.top <= survey.top_all_round; });
  for (const DirectionBlock& block : blocks) {
    for (int i = 0; i < kWays; i += kLanes) {
      const Vec3<Floats> direction = ways(block.axes, i);
      const Floats height = direction.dot(broadcast3<float>(up[0], up[1], up[2]));
      Mask covered = height <= all(survey.top_all_round);
      if (!hn::AllTrue(kFloats, covered)) {
        for (const Cone& cone : survey.cones) {
          const Mask within = direction.dot(broadcast3(cone.x, cone.y, cone.z)) >= all(cone.least_cosine);
          covered = hn::Or(covered, hn::And(within, height <= all(cone.top)));
        }
      }
      *doubtful |= bits_of(covered, i);
    }
    ++doubtful;
  }
}

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::mesh {

HWY_EXPORT(mark);

void mark_doubtful(const PointTree& tree, const Point& point, const Point& up,
                   std::span<const DirectionBlock> blocks, uint16_t* doubtful) {
  if (!tree.levels.empty()) HWY_DYNAMIC_DISPATCH(mark)(tree, point, up, blocks, doubtful);
}

}  // namespace shadecast::mesh
#endif
