// What the formulas of primitives and operators are built from.
#pragma once

#include <functional>
#include <map>
#include <numbers>

#include "sdf/shape.h"

namespace shadecast::sdf {

using Arguments = std::span<const Expr>;
using Parts = std::span<const Lowered>;

inline constexpr double kHalfTurn = std::numbers::pi, kDegree = kHalfTurn / 180;

// An argument count: any number, which the formula checks itself.
inline constexpr size_t kAnyCount = SIZE_MAX;

struct Formula {
  size_t argument_count;
  Lowered (*build)(const Site&, Arguments);
};

struct Operator {
  size_t argument_count, part_count;
  Site (*site_of_parts)(const Site&, Arguments);
  Lowered (*build)(const Site&, Arguments, Parts);
};

// These take the recipe if its kind is in the table, and otherwise return null.
Shape make_from(const std::map<std::string, Formula>& table, Recipe& recipe);
Shape make_from(const std::map<std::string, Operator>& table, Recipe& recipe);

// A constant argument that counts something.
int whole_number(const Expr& argument, int low, int high);

// Distances

// A box, swept by a disc in the xz plane and by a ball: tight under any rotation for most primitives.
struct Hull {
  Vec3 half_size{};
  Expr disc_radius = 0, ball_radius = 0;
};

// A leaf whose value is at least the distance from `hull`.
Lowered solid(const Site& site, Expr value, const Hull& hull);

// To what is inside both, given distances that are measured at right angles. Exact if they are.
Expr corner(const Expr& a, const Expr& b);
Expr corner(const Vec3& distances);

// To an arc of a circle in the uv plane that reaches `degrees / 2` to either side of +u. Its sign is
// arbitrary.
Expr from_arc(const Expr& u, const Expr& v, const Expr& radius, const Expr& degrees);

// Reflects what is behind the plane through the origin with this unit normal.
Vec3 folded(const Vec3& point, const Vec3& normal);

// Turns a point anticlockwise in the uv plane.
std::array<Expr, 2> turned(const Expr& u, const Expr& v, const Expr& radians);

// The rows of the matrix that undoes a rotation.
std::array<Vec3, 3> unrotation(const Expr& degrees, const Vec3& axis);

// Widens the extent and traits of `whole` to hold `part` too.
void enclose(Lowered& whole, const Lowered& part);

// A weighted mean of two parts, with `share`, from 0 to 1, of the second.
Lowered mixture(const Site& site, Parts parts, const Expr& share);

// Operators that are not affine measure their parts in their own space, and then place the result.

Site own_space(const Site& site, Vec3 point);
Lowered placed_in_root(const Site& site, Lowered own);

// The same extent with no slack and, unless the part is empty at every level, a core that is not inverted.
Extent settled(const Extent& extent);

// Around the points where the field is at most `level`.
Box box_at(const Extent& extent, double level);

// How far a box reaches from a coordinate axis.
double radius_about(int axis, const Box& box);

// The extent of all turns about a coordinate axis.
Extent spun(int axis, const Extent& extent);

// A part that is wanted at several points is lowered once, at a stand-in, and copied.

Vec3 stand_in();
Site stand_in_site(const Site& site, Arguments);

// The value, as a function of inputs 0 to 2.
Expr as_formula(const Expr& value_at_stand_in);

// The part with a searched extent, if that helps.
Lowered with_bounds(const Site& site, Lowered part);

// The union of `count` copies, of which number i is evaluated at point(i). The extent stays that of the part.
Lowered copies(const Site& site, const Lowered& part, double count, const std::function<Vec3(int)>& point);

// Which copies of a row, one unit apart, can be nearest to a point if copy 0 spans from `low` to `high`.
struct Neighbours {
  Neighbours(double low, double high);
  Expr first(const Expr& position) const { return make(expr::Op::kRound, position - shift); }

  double count, shift;
};

}  // namespace shadecast::sdf
