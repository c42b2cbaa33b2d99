// The built-in solids, centred on the origin with their axis along +y. All are exact distances outside,
// except the two periodic surfaces, which are lower bounds, and grids.
#include <stdexcept>

#include "sdf/building.h"
#include "sdf/shapes/grid.h"

namespace shadecast::sdf {
namespace {

Lowered sphere(const Site& site, Arguments a) {
  return solid(site, length(site.point) - a[0], {.ball_radius = a[0]});
}

Lowered rounded_box(const Site& site, const Vec3& half, const Expr& radius) {
  const Vec3 core = half - Vec3{radius, radius, radius};
  return solid(site, corner(abs(site.point) - core) - radius, {core, 0, radius});
}

Lowered box(const Site& site, Arguments a) { return rounded_box(site, Vec3{a[0], a[1], a[2]} * 0.5, 0); }

Lowered rounded_box(const Site& site, Arguments a) {
  const Vec3 half = Vec3{a[0], a[1], a[2]} * 0.5;
  return rounded_box(site, half, clamp(a[3], 0, smallest(half)));
}

Lowered wireframe_box(const Site& site, Arguments a) {
  const Vec3 half = Vec3{a[0], a[1], a[2]} * 0.5, end = abs(site.point) - half;
  const Expr r = min(a[3] / 2, smallest(half));
  const Vec3 bar = abs(end + Vec3{r, r, r}) - Vec3{r, r, r};
  const Vec3 beams{corner({end.x, bar.y, bar.z}), corner({bar.x, end.y, bar.z}),
                   corner({bar.x, bar.y, end.z})};
  return solid(site, smallest(beams), {.half_size = half});
}

Lowered rounded_cylinder(const Site& site, const Expr& radius, const Expr& half, const Expr& rounding) {
  const auto& [x, y, z] = site.point;
  return solid(site, corner(length(x, z) - (radius - rounding), abs(y) - (half - rounding)) - rounding,
               {{0, half - rounding, 0}, radius - rounding, rounding});
}

Lowered cylinder(const Site& site, Arguments a) { return rounded_cylinder(site, a[0], a[1] / 2, 0); }

Lowered rounded_cylinder(const Site& site, Arguments a) {
  return rounded_cylinder(site, a[0], a[1] / 2, clamp(a[2], 0, min(a[0], a[1] / 2)));
}

Lowered infinite_cylinder(const Site& site, Arguments a) {
  const double r = std::fmax(site.number(a[0]), 0.0);
  Lowered result = solid(site, length(site.point.x, site.point.z) - a[0], {{0, 2 * r, 0}, r});
  const Box bounds(Eigen::Vector3d(-r, -kInfinity, -r), Eigen::Vector3d(r, kInfinity, r));
  result.extent = leaf(site, 0, bounds).extent;
  return result;
}

// Measures along and across the slant, rather than to the nearest point, so that normals stay exact on it.
Lowered frustum(const Site& site, const Expr& bottom, const Expr& top, const Expr& height) {
  const auto& [x, y, z] = site.point;
  const Expr flare = bottom - top, slant = max(length(flare, height), expr::kTiny);
  const Expr radius = length(x, z), out = radius - top, down = height / 2 - y;  // from the upper rim
  const Expr across = out * (height / slant) - down * (flare / slant);
  const Expr along = out * (flare / slant) + down * (height / slant);
  const Expr below = down - height;
  Expr depth = max(across, below);
  Expr outside = min(length(across, along - clamp(along, 0, slant)), length(below, max(radius - bottom, 0)));
  if (!top.is(0)) {
    depth = max(depth, -down);
    outside = min(outside, length(down, max(out, 0)));
  }
  return solid(site, select(0 < depth, outside, depth), {{0, height / 2, 0}, max(bottom, top)});
}

Lowered cone(const Site& site, Arguments a) { return frustum(site, a[0], 0, a[1]); }
Lowered capped_cone(const Site& site, Arguments a) { return frustum(site, a[0], a[1], a[2]); }

// The nearest of the balls whose radius changes evenly from one end's centre to the other's.
Lowered round_cone(const Site& site, Arguments a) {
  const auto& [x, y, z] = site.point;
  const Expr &bottom = a[0], &top = a[1];
  const Expr gap = max(a[2] - bottom - top, abs(bottom - top));
  const Expr sine = clamp((bottom - top) / max(gap, expr::kTiny), -0.999999, 0.999999);
  const Expr up = y + (a[2] / 2 - bottom), out = length(x, z);
  const Expr centre = clamp(up - out * (sine / sqrt(1 - square(sine))), 0, gap);
  const Expr widest = max(bottom, top);
  return solid(site, length(out, up - centre) + centre * sine - bottom,
               {{0, max(a[2] / 2, 2 * widest - a[2] / 2), 0}, widest});
}

Lowered torus(const Site& site, Arguments a) {
  const auto& [x, y, z] = site.point;
  return solid(site, length(length(x, z) - a[0], y) - a[1], {.disc_radius = a[0], .ball_radius = a[1]});
}

Lowered capped_torus(const Site& site, Arguments a) {
  const auto& [x, y, z] = site.point;
  return solid(site, length(from_arc(x, z, a[0], a[2]), y) - a[1],
               {.disc_radius = a[0], .ball_radius = a[1]});
}

Lowered link(const Site& site, Arguments a) {
  const auto& [x, y, z] = site.point;
  const Expr half = max(a[2] / 2, 0);
  return solid(site, length(length(x, max(abs(y) - half, 0)) - a[0], z) - a[1],
               {{a[0], a[0] + half, 0}, 0, a[1]});
}

Lowered capsule(const Site& site, Arguments a) {
  const auto& [x, y, z] = site.point;
  const Expr& radius = a[0];
  const Expr half = max(a[1] / 2 - radius, 0);
  return solid(site, length(Vec3{x, max(abs(y) - half, 0), z}) - radius, {{0, half, 0}, 0, radius});
}

// Symmetry leaves half of one face: a right triangle between the apex, a base edge's middle and a corner.
Lowered pyramid(const Site& site, Arguments a) {
  const auto [x, y, z] = Vec3{abs(site.point.x), site.point.y, abs(site.point.z)};
  const Expr half = a[0] / 2, &height = a[1];
  const Expr slant = max(length(half, height), expr::kTiny), ridge = length(slant, half);
  const Expr out = max(x, z), aside = min(x, z), down = height / 2 - y, below = down - height;
  const Expr above = out * (height / slant) - down * (half / slant);
  const Expr downhill = out * (half / slant) + down * (height / slant);
  const Expr past_ridge = aside * (slant / ridge) - downhill * (half / ridge);
  const Expr along_ridge = aside * (half / ridge) + downhill * (slant / ridge);
  const Expr past_corner = max(aside - half, 0);
  const Expr face =
      select(0 < past_ridge, length(Vec3{above, past_ridge, along_ridge - clamp(along_ridge, 0, ridge)}),
             length(Vec3{above, max(downhill - slant, 0), past_corner}));
  const Expr outside = min(face, length(Vec3{below, max(out - half, 0), past_corner})),
             depth = max(above, below);
  return solid(site, select(0 < depth, outside, depth), {{half, height / 2, half}});
}

// The regular solid with `meeting` faces of `sides` sides at each vertex. Its three mirrors, taken in turn,
// fold `p` to beside one edge, which runs along x and crosses the z axis (Coxeter, "Regular Polytopes").
Lowered platonic(const Site& site, Vec3 p, const Expr& radius, int sides, int meeting, int rounds) {
  const double tilt = std::acos(std::cos(kHalfTurn / meeting) / std::sin(kHalfTurn / sides));  // of a face
  const double to_edge = std::cos(kHalfTurn / sides) / std::sin(kHalfTurn / meeting);
  const double half_edge = std::sqrt(1 - to_edge * to_edge);
  const Vec3 mirror{-to_edge * std::sin(tilt), -half_edge * std::cos(tilt), half_edge * std::sin(tilt)};
  for (int i = 0; i < rounds; ++i) p = folded({abs(p.x), abs(p.y), p.z}, mirror * (1 / length(mirror)));
  const auto [inward, above] = turned(p.y, p.z - radius * to_edge, tilt);
  const Expr half = radius * (meeting == 4 ? 1 : to_edge);
  return solid(site,
               length(Vec3{max(above, 0), min(inward, 0), max(p.x - radius * half_edge, 0)}) + min(above, 0),
               {{half, half, half}});
}

Lowered tetrahedron(const Site& site, Arguments a) {
  const auto [x, y] = turned(site.point.x, site.point.y, -kHalfTurn / 4);
  return platonic(site, {x, y, site.point.z}, a[0], 3, 3, 2);
}

Lowered octahedron(const Site& site, Arguments a) {
  const auto [x, z] = turned(site.point.x, site.point.z, kHalfTurn / 4);
  return platonic(site, {x, site.point.y, z}, a[0], 3, 4, 3);
}

Lowered dodecahedron(const Site& site, Arguments a) { return platonic(site, site.point, a[0], 5, 3, 5); }
Lowered icosahedron(const Site& site, Arguments a) { return platonic(site, site.point, a[0], 3, 5, 5); }

Lowered plane(const Site& site, Arguments a) {
  const Vec3 given{a[0], a[1], a[2]}, normal = given * (1 / length(given));
  Lowered result = leaf(site, dot(site.point, normal) - a[3], everywhere());
  // A half-space has a bound only if it faces along an axis.
  const Eigen::Vector3d own(site.number(normal.x), site.number(normal.y), site.number(normal.z));
  const Eigen::Vector3d facing = site.root_from_part.linear().inverse().transpose() * own;
  Eigen::Index axis = 0;
  if (facing.cwiseAbs().maxCoeff(&axis) > 0 && (facing.array() == 0).count() == 2) {
    Box& core = result.extent.core;
    (facing[axis] > 0 ? core.max() : core.min())[axis] =
        (site.root_from_part * (own * site.number(a[3])))[axis];
  }
  return result;
}

// One side of a surface that fills space. Both formulas have a slope of at most the root of 3.
template <bool kGyroid>
Lowered periodic(const Site& site, Arguments a) {
  const Expr rate = 2 * kHalfTurn / a[0];
  const auto [x, y, z] = site.point * rate;
  const Expr wave = kGyroid ? sin(x) * cos(y) + sin(y) * cos(z) + sin(z) * cos(x) : cos(x) + cos(y) + cos(z);
  Lowered result = solid(site, wave * (1 / (rate * std::numbers::sqrt3)), {{a[0], a[0], a[0]}});
  result.extent.core = everywhere();
  return result;
}

// Cut to the box of its samples, so that it is a closed solid whatever they hold.
Lowered grid(const Site& site, Arguments a) {
  const auto* stored = dynamic_cast<const Grid*>(a[0]->callee.get());
  if (stored == nullptr) throw std::invalid_argument("a grid is malformed");
  const auto& [x, y, z] = site.point;
  const std::array size = stored->samples().size;
  const Vec3 half = Vec3{size[0], size[1], size[2]} * 0.5;
  const double slope = stored->slope() > 0 ? stored->slope() : 1;
  const Expr value = call(a[0]->callee, std::array{x, y, z})[0];
  Lowered result = solid(site, corner(value, corner(abs(site.point) - half) * slope), {half});
  result.extent.rate /= slope;
  result.lipschitz = slope;
  return result;
}

}  // namespace

Shape make_primitive(Recipe& recipe) {
  static const std::map<std::string, Formula> formulas = {
      {"sphere", {1, sphere}},                        // radius
      {"box", {3, box}},                              // full size
      {"rounded_box", {4, rounded_box}},              // full size, radius
      {"wireframe_box", {4, wireframe_box}},          // full size, thickness
      {"cylinder", {2, cylinder}},                    // radius, height
      {"rounded_cylinder", {3, rounded_cylinder}},    // radius, height, rounding
      {"infinite_cylinder", {1, infinite_cylinder}},  // radius
      {"cone", {2, cone}},                            // radius, height
      {"capped_cone", {3, capped_cone}},              // bottom and top radius, height
      {"round_cone", {3, round_cone}},                // bottom and top radius, height with the caps
      {"torus", {2, torus}},                          // major, minor
      {"capped_torus", {3, capped_torus}},            // major, minor, degrees
      {"link", {3, link}},                            // major, minor, straight length
      {"capsule", {2, capsule}},                      // radius, height with the caps
      {"pyramid", {2, pyramid}},                      // base, height
      {"tetrahedron", {1, tetrahedron}},              // radius at the vertices, as for the next three
      {"octahedron", {1, octahedron}},
      {"dodecahedron", {1, dodecahedron}},
      {"icosahedron", {1, icosahedron}},
      {"plane", {4, plane}},                // normal, offset
      {"gyroid", {1, periodic<true>}},      // period
      {"schwarz_p", {1, periodic<false>}},  // period
      {"grid", {1, grid}},                  // a Grid
  };
  return make_from(formulas, recipe);
}

}  // namespace shadecast::sdf
