// Fractals. Their fields are lower bounds on distance; the Mandelbulb's is an estimate.
#include <stdexcept>

#include "sdf/building.h"

namespace shadecast::sdf {
namespace {

using expr::Op;

Lowered dust(const Site& site, const Expr& value, const Expr& radius) {
  Lowered result = solid(site, with_fuzz(value, site.tolerance), {.ball_radius = radius});
  result.fuzzy = true;
  return result;
}

Lowered folded_fractal(const Site& site, Arguments a) {
  const Expr& time = a[0];
  Vec3 p = site.point;
  for (int fold = 0; fold < 12; ++fold) {
    p = abs(p);
    const Expr low = min(p.x, p.y), high = max(p.x, p.y), middle = max(low, p.z);
    const Vec3 sway{sin(4 * time + fold), sin(3 * time + (fold + 1)), sin(2.5 * time + (fold + 2))};
    p = (Vec3{min(low, p.z), max(high, middle), min(high, middle)} - (Vec3{0.1, 0.2, 0.15} + sway * 0.05)) *
        2;
  }
  // Fold i moves a point by at most |(0.15, 0.25, 0.2)| / 2^i.
  return dust(site, (length(p) - 0.3) / 4096, 0.7072);
}

// A cube, less a lattice of three-way tunnels at each level.
Lowered menger_sponge(const Site& site, Arguments a) {
  const Expr half = a[0] / 2;
  const Vec3 sides{half, half, half};
  Expr value = corner(abs(site.point) - sides), cell = a[0];
  Vec3 q = abs(site.point);  // from the centre of the point's cell
  for (int level = whole_number(a[1], 0, 12); level > 0; --level) {
    value = max(value, cell / 6 - max(min(q.x, q.y), min(max(q.x, q.y), q.z)));
    cell = cell / 3;
    const auto refold = [&](const Expr& each) { return min(each, abs(each - cell)); };
    q = {refold(q.x), refold(q.y), refold(q.z)};
  }
  return solid(site, value, {sides});
}

// White and Nylander's power in spherical coordinates, with the estimate r log r / 2r'.
Lowered mandelbulb(const Site& site, Arguments a) {
  constexpr double kEscaped = 4;
  const Expr power = clamp(a[0], 2, 16), bound = make(Op::kPow, 2, 1 / (power - 1));
  Vec3 z = site.point;
  Expr radius = length(z), stretch = 1;
  for (int step = whole_number(a[1], 1, 16); step > 0; --step) {
    const Expr live = radius < kEscaped, r = min(radius, kEscaped), gain = make(Op::kPow, r, power - 1);
    const Expr polar = make(Op::kAtan2, length(z.x, z.z), z.y) * power;
    const Expr around = make(Op::kAtan2, z.x, z.z) * power;
    z = Vec3{sin(polar) * sin(around), cos(polar), sin(polar) * cos(around)} * (gain * r) + site.point;
    stretch = select(live, stretch * gain * power + 1, stretch);
    radius = select(live, length(z), radius);
  }
  const Expr estimate = radius * make(Op::kLog, max(radius, 0.3)) / stretch * 0.5;
  Lowered result = dust(site, max(min(estimate, 0.25), length(site.point) - bound), bound);
  result.lipschitz = 2;  // near the poles the power stretches space by more than r' allows for
  return result;
}

// A kaleidoscopic iterated function system. Arguments: iterations, scale, the centre of scaling, degrees,
// their axis, and the normal of each mirror.
constexpr size_t kFirstMirror = 9;

Expr growth(Arguments a) { return max(a[1], 1); }
Expr magnification(Arguments a) { return make(Op::kPow, growth(a), whole_number(a[0], 0, 64)); }

Site fractal_site(const Site& site, Arguments a) {
  if (a.size() < kFirstMirror || a.size() % 3 != 0) throw std::invalid_argument("a fractal is malformed");
  const std::array rows = unrotation(a[5], {a[6], a[7], a[8]});
  Vec3 p = site.point;
  for (int step = whole_number(a[0], 0, 64); step > 0; --step) {
    for (size_t i = kFirstMirror; i < a.size(); i += 3) {
      const Vec3 normal{a[i], a[i + 1], a[i + 2]};
      p = folded(p, normal * (1 / length(normal)));
    }
    p = Vec3{dot(rows[0], p), dot(rows[1], p), dot(rows[2], p)} * growth(a) +
        Vec3{a[2], a[3], a[4]} * (1 - growth(a));
  }
  Site result = own_space(site, p);
  result.tolerance = 0;
  result.measured = true;
  // Paint is wanted wherever the fuzz reaches.
  result.level = site.palette != nullptr ? kInfinity : site.level * site.number(magnification(a));
  return result;
}

// Each step takes a point at least `scale` times as far beyond the centre's distance from the origin.
Lowered fractal(const Site& site, Arguments a, Parts parts) {
  Lowered result = parts[0];
  const Extent seed = settled(result.extent);
  const double centre = site.number(length(Vec3{a[2], a[3], a[4]})), zoom = site.number(magnification(a));
  const double seed_radius =
      std::hypot(radius_about(2, seed.core),
                 seed.core.isEmpty() ? 0 : std::max(-seed.core.min().z(), seed.core.max().z()));
  const Eigen::Vector3d reach = Eigen::Vector3d::Constant(centre + (seed_radius - centre) / zoom);
  result.value = with_fuzz(result.value * (1 / magnification(a)), site.tolerance);
  result.extent = {Box(-reach, reach), Eigen::Vector3d::Constant(seed.rate.norm())};
  result.feature = 2 * reach.norm();
  result.fuzzy = true;
  return placed_in_root(site, result);
}

}  // namespace

Shape make_fractal(Recipe& recipe) {
  static const std::map<std::string, Formula> formulas = {
      {"folded_fractal", {1, folded_fractal}},  // time
      {"menger_sponge", {2, menger_sponge}},    // size, levels
      {"mandelbulb", {2, mandelbulb}},          // power, iterations
  };
  static const std::map<std::string, Operator> operators = {
      {"fractal", {kAnyCount, 1, fractal_site, fractal}}};
  const Shape shape = make_from(formulas, recipe);
  return shape ? shape : make_from(operators, recipe);
}

}  // namespace shadecast::sdf
