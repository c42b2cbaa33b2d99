// Rows and rings of copies. Every copy that can be the nearest is evaluated, so the field is that of their
// union even where they are lopsided or overlap.
#include <stdexcept>

#include "expr/analysis.h"
#include "sdf/building.h"

namespace shadecast::sdf {
namespace {

using expr::Op;
using expr::Parity;

constexpr int kMostCopies = 1 << 24;

Expr& component(Vec3& v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }

void widen(Box& box, int axis, double by) {
  if (box.isEmpty()) return;
  box.min()[axis] -= by;
  box.max()[axis] += by;
}

// Parameters that are not known yet may bring any copy nearest.
bool takes_every_copy(const Site& site, const Lowered& part, bool parametric_spacing, int count) {
  constexpr size_t kAffordable = 4096;  // operations
  return site.open_ended && (parametric_spacing || part.value->parametric) &&
         count * expr::Listing({part.value}).rows().size() <= kAffordable;
}

// Arguments: the axis, the spacing, and the count, which is 0 for a row without end.
Lowered row(const Site& site, Arguments a, Parts parts) {
  const int axis = whole_number(a[0], 0, 2), count = whole_number(a[2], 0, kMostCopies);
  const double spacing = site.number(a[1]), middle = std::max(count - 1, 0) / 2.0;
  if (!(spacing > 0 && spacing < kInfinity)) {
    throw std::invalid_argument("the spacing of a repeat must be positive at this time and params");
  }
  const Lowered part = with_bounds(site, parts[0]);
  Vec3 point = site.point, stand = stand_in();
  const double low = part.extent.core.min()[axis] / spacing, high = part.extent.core.max()[axis] / spacing;
  const Parity symmetry = parity(part.value, component(stand, axis));
  Neighbours near(-0.5, 0.5);
  if (low > high || symmetry == Parity::kIndependent || (symmetry == Parity::kEven && high < 0.5 + 1e-9)) {
    near.count = 1;  // the point's own cell holds the nearest copy
    near.shift = 0;
  } else {
    near = Neighbours(low, high);
  }
  if (count == 0 && !std::isfinite(near.count)) {
    throw std::invalid_argument(std::string("to repeat a shape without end along ") + "xyz"[axis] +
                                ", it must be bounded that way: cut it to size, or give a count");
  }
  const bool all =
      count > 0 && (!(near.count < count) || takes_every_copy(site, part, a[1]->parametric, count));
  const Expr coordinate = component(point, axis);
  Expr first = all ? 0 : near.first(coordinate * (1 / a[1]) + middle);
  if (count > 0 && !all) first = clamp(first, 0, count - near.count);
  const Expr from_first = (first - middle) * -a[1] + coordinate;
  Lowered own = copies(site, part, all ? count : near.count, [&](int i) {
    component(point, axis) = from_first - i * a[1];
    return point;
  });
  widen(own.extent.core, axis, count > 0 ? middle * spacing : kInfinity);
  widen(own.focus, axis, (count > 0 ? middle : 2) * spacing);
  return placed_in_root(site, std::move(own));
}

// The angles, in sectors, between which a box lies in the uv plane. They are infinite if it holds the axis.
Neighbours around(const Box& box, int u, int v, double sector) {
  const Eigen::AlignedBox2d seen(Eigen::Vector2d(box.min()[u], box.min()[v]),
                                 Eigen::Vector2d(box.max()[u], box.max()[v]));
  if (seen.isEmpty() || !seen.sizes().allFinite() || seen.contains(Eigen::Vector2d::Zero())) {
    return {-kInfinity, kInfinity};
  }
  const double middle = std::atan2(seen.center().y(), seen.center().x());
  double low = 0, high = 0;
  for (const double x : {seen.min().x(), seen.max().x()}) {
    for (const double y : {seen.min().y(), seen.max().y()}) {
      const double angle = std::remainder(std::atan2(y, x) - middle, 2 * kHalfTurn);
      low = std::min(low, angle);
      high = std::max(high, angle);
    }
  }
  return {(middle + low) / sector, (middle + high) / sector};
}

// Arguments: the axis and the count.
Lowered ring(const Site& site, Arguments a, Parts parts) {
  const int axis = whole_number(a[0], 0, 2), count = whole_number(a[1], 1, kMostCopies);
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  const double sector = 2 * kHalfTurn / count;
  const Lowered part = with_bounds(site, parts[0]);
  const Neighbours near = around(part.extent.core, u, v, sector);
  Vec3 point = site.point;
  std::array start{component(point, u), component(point, v)};
  const bool all = !(near.count < count) || takes_every_copy(site, part, false, count);
  if (!all) {
    const Expr first = near.first(make(Op::kAtan2, start[1], start[0]) * (1 / sector));
    start = turned(start[0], start[1], first * -sector);
  }
  Lowered own = copies(site, part, all ? count : near.count, [&](int i) {
    const std::array here = turned(start[0], start[1], -i * sector);
    component(point, u) = here[0];
    component(point, v) = here[1];
    return point;
  });
  own.extent = spun(axis, own.extent);
  return placed_in_root(site, std::move(own));
}

}  // namespace

Shape make_repeat(Recipe& recipe) {
  static const std::map<std::string, Operator> operators = {
      {"repeat", {3, 1, stand_in_site, row}},
      {"repeat_circular", {2, 1, stand_in_site, ring}},
  };
  return make_from(operators, recipe);
}

}  // namespace shadecast::sdf
