// Shapes in the xy plane, all exact distances. They ignore z, and so do those who read their extents.
#include <bit>
#include <stdexcept>

#include "sdf/building.h"
#include "sdf/shapes/outline.h"

namespace shadecast::sdf {
namespace {

Lowered flat(const Site& site, Expr value, const Expr& left, const Expr& bottom, const Expr& right,
             const Expr& top) {
  const Eigen::Vector3d a(site.number(left), site.number(bottom), 0),
      b(site.number(right), site.number(top), 0);
  return leaf(site, std::move(value), Box(a.cwiseMin(b), a.cwiseMax(b)));
}

Lowered circle(const Site& site, Arguments a) {
  return solid(site, length(site.point.x, site.point.y) - a[0], {.ball_radius = a[0]});
}

Lowered rectangle(const Site& site, Arguments a) {
  const Expr radius = clamp(a[2], 0, max(min(a[0], a[1]) / 2, 0));
  const Vec3 core{a[0] / 2 - radius, a[1] / 2 - radius, 0}, beyond = abs(site.point) - core;
  return solid(site, corner(beyond.x, beyond.y) - radius, {core, 0, radius});
}

// A point's place beside the line from one end to another.
struct Beside {
  Beside(const Vec3& p, const Expr& x0, const Expr& y0, const Expr& x1, const Expr& y1) {
    const Expr size = length(x1 - x0, y1 - y0), x = p.x - x0, y = p.y - y0;
    const Expr dx = select(0 < size, (x1 - x0) / size, 1), dy = select(0 < size, (y1 - y0) / size, 0);
    const Expr along = x * dx + y * dy;
    right = x * dy + y * -dx;
    past_ends = max(along - size, 0) + min(along, 0);
  }

  // Unlike a length, this has a gradient on the line itself.
  Expr distance() const { return select(0 < abs(past_ends), length(right, past_ends), abs(right)); }

  Expr right, past_ends;
};

Lowered segment(const Site& site, Arguments a) {
  const Beside beside(site.point, a[0], a[1], a[2], a[3]);
  const Expr r = a[4] / 2;
  return flat(site, length(beside.right, beside.past_ends) - r, min(a[0], a[2]) - r, min(a[1], a[3]) - r,
              max(a[0], a[2]) + r, max(a[1], a[3]) + r);
}

Lowered arc(const Site& site, Arguments a) {
  const Expr& radius = a[0];
  const Expr r = a[2] / 2, half = clamp(a[1], 0, 360) * (kDegree / 2);
  const Expr wide = radius * sin(min(half, kHalfTurn / 2)) + r;
  return flat(site, abs(from_arc(site.point.y, site.point.x, radius, a[1])) - r, -wide,
              radius * cos(half) - r, wide, radius + r);
}

// Mirrors halve the angle from +y until only half of one point of the star is left.
Lowered star(const Site& site, int points, const Expr& outer, const Expr& inner) {
  const double wedge = kHalfTurn / points;
  Vec3 p{site.point.y, abs(site.point.x), 0};
  for (unsigned wedges = std::bit_ceil(static_cast<unsigned>(points)) / 2; wedges > 0; wedges /= 2) {
    p = folded(p, {std::sin(wedges * wedge), -std::cos(wedges * wedge), 0});
  }
  const Beside edge(p, outer, 0, inner * std::cos(wedge), inner * std::sin(wedge));
  const Expr extra = length(edge.right, edge.past_ends);
  const Expr value = select(0 < abs(edge.past_ends), select(edge.right < 0, -extra, extra), edge.right);
  return solid(site, value, {.ball_radius = max(outer, inner)});
}

Lowered star(const Site& site, Arguments a) { return star(site, whole_number(a[0], 2, 1 << 16), a[1], a[2]); }

// Corners that follow parameters: x and y of each in turn. Filled by the non-zero rule.
Lowered polygon(const Site& site, Arguments a) {
  if (a.size() < 6 || a.size() % 2 != 0) throw std::invalid_argument("a polygon is malformed");
  Expr nearest = kInfinity, winding = 0;
  Box bounds;
  for (size_t i = 0, j = a.size() - 2; i < a.size(); j = i, i += 2) {
    const Beside edge(site.point, a[j], a[j + 1], a[i], a[i + 1]);
    nearest = i == 0 ? edge.distance() : min(nearest, edge.distance());
    const Expr rise = (site.point.y < a[i + 1]) - (site.point.y < a[j + 1]);
    winding = winding + select(edge.right < 0, max(rise, 0), min(rise, 0));
    bounds.extend(Eigen::Vector3d(site.number(a[i]), site.number(a[i + 1]), 0));
  }
  return leaf(site, select(winding, -nearest, nearest), bounds);
}

Lowered outline(const Site& site, Arguments a) {
  const auto* stored = dynamic_cast<const Outline*>(a[0]->callee.get());
  if (stored == nullptr) throw std::invalid_argument("an outline is malformed");
  const auto [left, bottom, right, top] = stored->bounds();
  return flat(site, call(a[0]->callee, std::array{site.point.x, site.point.y})[0], left, bottom, right, top);
}

}  // namespace

Shape make_flat(Recipe& recipe) {
  static const std::map<std::string, Formula> formulas = {
      {"circle", {1, circle}},            // radius
      {"rectangle", {3, rectangle}},      // full size, radius of the corners
      {"segment", {5, segment}},          // start, end, width
      {"arc", {3, arc}},                  // radius, degrees, width
      {"star", {3, star}},                // points, outer and inner radius
      {"polygon", {kAnyCount, polygon}},  // corners
      {"outline", {1, outline}},          // an Outline
  };
  return make_from(formulas, recipe);
}

}  // namespace shadecast::sdf
