// Operators that move one part's surface, or the space around it. Each works out how steep the field becomes.
#include <stdexcept>

#include "expr/analysis.h"
#include "sdf/building.h"

namespace shadecast::sdf {
namespace {

Site deeper(Site site, double by) {
  site.level += std::abs(by);
  return site;
}

Lowered grown(Lowered part, Expr value, double by) {
  part.value = std::move(value);
  part.extent.slack += std::fmax(by, 0.0);
  if (std::isinf(by)) part.extent = {everywhere(), everywhere().max()};
  part.loose |= !part.extent.rate.allFinite();
  return part;
}

Site offset_site(const Site& site, Arguments a) { return deeper(site, site.number(a[0])); }

Lowered offset(const Site& site, Arguments a, Parts parts) {
  return grown(parts[0], parts[0].value - a[0], site.number(a[0]));
}

Lowered shell(const Site& site, Arguments a, Parts parts) {
  return grown(parts[0], abs(parts[0].value) - a[0] / 2, site.number(a[0]) / 2);
}

// Arguments: the height, a formula over inputs 0 to 2, and its Lipschitz bound (infinite if not given).
constexpr expr::Range kFar{-1e9, 1e9};

expr::Range heights(const Site& site, Arguments a) {
  const auto [low, high] = range_over(a[0], {kFar, kFar, kFar}, *site.parameters);
  // A height that large grows with the distance, and so has no bound.
  return {low < kFar.low / 100 ? -kInfinity : low, high > kFar.high / 100 ? kInfinity : high};
}

Site displace_site(const Site& site, Arguments a) {
  const auto [low, high] = heights(site, a);
  return deeper(site, std::max(-low, high));
}

Lowered displace(const Site& site, Arguments a, Parts parts) {
  constexpr double kSlowerThanIntervals = 100;
  const Expr height =
      expr::Listing({a[0]}).substitute(std::array{site.point.x, site.point.y, site.point.z})[0];
  Lowered result = grown(parts[0], parts[0].value - height, heights(site, a).high);
  double slope = site.number(a[1]);
  if (std::isinf(slope)) {
    slope = slope_over(a[0], {kFar, kFar, kFar}, *site.parameters);
    if (slope > kSlowerThanIntervals) slope = kInfinity;
  }
  result.lipschitz += slope;
  return result;
}

Vec3 half_lengths(Arguments a) { return max(Vec3{a[0], a[1], a[2]} * 0.5, 0); }

Site elongate_site(const Site& site, Arguments a) {
  const auto beyond = [](const Expr& x, const Expr& half) {
    return half.is(0) ? x : max(x - half, 0) + min(x + half, 0);
  };
  const Vec3 &p = site.point, half = half_lengths(a);
  return own_space(site, {beyond(p.x, half.x), beyond(p.y, half.y), beyond(p.z, half.z)});
}

Lowered elongate(const Site& site, Arguments a, Parts parts) {
  const Vec3 half = half_lengths(a);
  const Eigen::Vector3d by(site.number(half.x), site.number(half.y), site.number(half.z));
  Lowered own = parts[0];
  own.extent.core = {own.extent.core.min() - by, own.extent.core.max() + by};
  return placed_in_root(site, std::move(own));
}

Site twist_site(const Site& site, Arguments a) {
  const auto [x, z] = turned(site.point.x, site.point.z, site.point.y * (a[0] * kDegree));
  return own_space(site, {x, site.point.y, z});
}

// At radius r a twist is a shear by rate * r. Only the radius of the surface counts, wherever the ray is.
Lowered twist(const Site& site, Arguments a, Parts parts) {
  Lowered own = parts[0];
  if (const double rate = std::abs(site.number(a[0])) * kDegree; rate > 0) {
    const double shear = rate * radius_about(1, box_at(own.extent, site.level));
    own.lipschitz *= (shear + std::hypot(shear, 2)) / 2;
    own.extent = spun(1, own.extent);
  }
  return placed_in_root(site, std::move(own));
}

// Around a box whose x axis is wrapped on a circle of curvature k.
Box bent(const Box& box, double k) {
  Box result;
  const auto reach = [&](double angle) {
    for (const double y : {box.min().y(), box.max().y()}) {
      const double x = (1 / k - y) * std::sin(angle), rise = 2 * std::pow(std::sin(angle / 2), 2) / k;
      for (const double z : {box.min().z(), box.max().z()}) {
        result.extend(Eigen::Vector3d(x, rise + y * std::cos(angle), z));
      }
    }
  };
  const double first = std::min(k * box.min().x(), k * box.max().x());
  const double last = std::max(k * box.min().x(), k * box.max().x());
  for (int i = 0; i < 4; ++i) reach(std::min((std::ceil(first / kHalfTurn * 2) + i) * kHalfTurn / 2, last));
  reach(first);
  reach(last);
  return result;
}

// The x axis becomes an arc, of the same length, that curls toward +y.
Lowered bend(const Site& site, Arguments a, Parts parts) {
  const auto& [x, y, z] = site.point;
  const Expr curvature = select(abs(a[0]) < 1e-12, 1e-12, a[0]) * kDegree;
  const Expr across = x * curvature, inward = 1 - y * curvature;
  const Expr along = make(expr::Op::kAtan2, across, inward) / curvature;
  const Expr up =
      (y * (inward + 1) - x * across) / (length(across, inward) + 1);  // stable as the arc straightens
  const Vec3 straight{along, up, z};

  const Lowered part = with_bounds(site, parts[0]);
  const Box& box = part.extent.core;
  if (box.isEmpty()) return placed_in_root(site, copies(site, part, 1, [&](int) { return Vec3(straight); }));
  const double k = site.number(curvature), turn = 2 * kHalfTurn / std::abs(k);
  const auto least_radius = [&](const Box& each) { return 1 - k * (k > 0 ? each.max() : each.min()).y(); };
  if (!std::isfinite(box.sizes().x()) || !std::isfinite(box.sizes().y()) || least_radius(box) < 0) {
    throw std::invalid_argument(
        "to bend a shape, it must be bounded in x and y and must not reach the centre "
        "of the bend, which is at y = " +
        std::to_string(1 / k));
  }
  // Past a quarter turn, the way round the back may be the shorter one, and the shape may overlap itself.
  const double widest = std::abs(k) * std::max(-box.min().x(), box.max().x());
  const bool wraps = widest > kHalfTurn / 2;
  const Neighbours near(box.min().x() / turn, box.max().x() / turn);
  const Expr period = 2 * kHalfTurn / abs(curvature), first = wraps ? near.first(along / period) : 0;
  Lowered own = copies(site, part, wraps ? near.count : 1,
                       [&](int i) { return straight - Vec3{(first + i) * period, 0, 0}; });
  // The worst case is at the centre, from where all of the arc is equally near.
  const double arc = kHalfTurn + (wraps ? 0 : widest);
  own.lipschitz *= std::hypot(1, arc / std::max(least_radius(box_at(part.extent, site.level)), 0.0));
  Eigen::Vector3d& rate = own.extent.rate;
  rate.x() = rate.y() = rate.x() * (1 + std::abs(k) * std::max(-box.min().y(), box.max().y())) + rate.y();
  own.extent.core = bent(box, k);
  return placed_in_root(site, std::move(own));
}

}  // namespace

Shape make_warp(Recipe& recipe) {
  static const std::map<std::string, Operator> operators = {
      {"offset", {1, 1, offset_site, offset}},        // distance
      {"shell", {1, 1, offset_site, shell}},          // thickness
      {"displace", {2, 1, displace_site, displace}},  // see above
      {"elongate", {3, 1, elongate_site, elongate}},  // full lengths
      {"twist", {1, 1, twist_site, twist}},           // degrees per unit of y
      {"bend", {1, 1, stand_in_site, bend}},          // degrees per unit of x
  };
  return make_from(operators, recipe);
}

}  // namespace shadecast::sdf
