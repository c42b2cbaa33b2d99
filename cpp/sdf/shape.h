// Shapes: immutable trees of primitives and operators, each of which knows how to build its expression.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/geometry.h"
#include "expr/algebra.h"
#include "expr/listing.h"

namespace shadecast::sdf {

using expr::Expr;
using expr::Parameters;
using expr::Vec3;

struct Palette;
using Paint = std::vector<Expr>;  // the channels of a material: see paint.h

// Where a part of a shape is being evaluated.
struct Site {
  Vec3 point;
  Expr tolerance;  // the marcher's, in this part's units; the constant 0 when exact values are wanted
  Eigen::Affine3d root_from_part;
  const Parameters* parameters;
  double level = 0;                  // offsets and blends above can put the surface at values up to this
  bool measured = false;             // an operator above depends on the part's extent
  const Palette* palette = nullptr;  // null unless materials are wanted
  const Paint* bare = nullptr;       // for surfaces that have no material of their own
  bool open_ended = false;           // the formula will be run with other values of the parameters

  bool for_rays() const { return !tolerance.is(0); }
  double number(const Expr& uniform) const { return expr::evaluate(uniform, *parameters); }
};

// In the root's space, the points where a field is at most `level` lie within (level + slack) * rate of
// `core` on each axis. A blend needs this to know how far it can swell past its parts.
struct Extent {
  Box core;
  Eigen::Vector3d rate = Eigen::Vector3d::Zero();
  double slack = 0;

  Box box() const;
};

// A part's expression, and what the marcher may assume about it.
struct Lowered {
  Expr value;
  Extent extent;
  Box focus{};                 // around the bounded primitives
  double feature = kInfinity;  // the smallest of their diagonals
  double lipschitz = 1;        // bounds the slope between any point and the surface; may be infinite
  bool fuzzy = false;          // the value depends on the tolerance: see with_fuzz
  bool loose = false;          // a search might find bounds where the extent has none
  Paint paint{};               // empty if the part is bare
};

// A part with no parts of its own, whose value grows at least as fast as the distance from `bounds`.
Lowered leaf(const Site& site, Expr value, const Box& bounds);

// Fractals and users' formulas may only come near zero, so the marcher counts whatever is within the
// tolerance of them as solid. Everything else has to be entered, which is why a flush cut leaves no skin.
inline Expr with_fuzz(const Expr& value, const Expr& tolerance) {
  return select(value < tolerance, value - tolerance, value);
}

class Node;
using Shape = std::shared_ptr<Node>;

// All that defines a shape. Pickles store it, so a kind's name and the order of its arguments are fixed.
struct Recipe {
  std::string kind;
  std::vector<Expr> arguments;
  std::vector<Shape> parts;

  void expect(size_t argument_count, size_t part_count) const;
};

// A rigid or scaled placement of a node's one part.
struct Placement {
  Eigen::Affine3d part_from_parent;
  double value_scale;  // turns the part's distances into lower bounds on the parent's
};

class Node {
 public:
  // Primitives and operators, counting a shared part each time it is used.
  static constexpr int64_t kMaxSize = int64_t{1} << 22;

  explicit Node(Recipe recipe);
  virtual ~Node();

  const Recipe& recipe() const { return recipe_; }
  bool parametric() const { return parametric_; }

  virtual std::optional<Placement> placement(const Parameters&) const { return std::nullopt; }
  virtual Site site_of_parts(const Site& site) const { return site; }
  virtual Lowered combine(const Site& site, std::span<const Lowered> parts) const = 0;

 protected:
  const Expr& argument(size_t index) const { return recipe_.arguments[index]; }
  Vec3 vector_argument(size_t first) const {
    return {argument(first), argument(first + 1), argument(first + 2)};
  }

 private:
  Recipe recipe_;
  int64_t size_ = 1;
  bool parametric_ = false;
};

Shape make_shape(Recipe recipe);

// Each of these takes the recipe if it knows the kind, and otherwise returns null.
Shape make_primitive(Recipe& recipe);
Shape make_boolean(Recipe& recipe);
Shape make_placed(Recipe& recipe);
Shape make_custom(Recipe& recipe);
Shape make_fractal(Recipe& recipe);
Shape make_flat(Recipe& recipe);
Shape make_sweep(Recipe& recipe);
Shape make_warp(Recipe& recipe);
Shape make_repeat(Recipe& recipe);
Shape make_painted(Recipe& recipe);
Shape make_mesh(Recipe& recipe);

Lowered lower(const Node& root, const Site& site);

}  // namespace shadecast::sdf
