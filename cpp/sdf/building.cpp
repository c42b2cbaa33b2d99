#include "sdf/building.h"

#include <stdexcept>

#include "sdf/paint.h"
#include "sdf/survey.h"

namespace shadecast::sdf {
namespace {

constexpr int kFirstStandIn = std::numeric_limits<int>::max() - 2;  // beyond the inputs of traced functions

class Primitive final : public Node {
 public:
  Primitive(Recipe recipe, Formula formula) : Node(std::move(recipe)), formula_(formula) {}

  Lowered combine(const Site& site, Parts) const override { return formula_.build(site, recipe().arguments); }

 private:
  Formula formula_;
};

class Operation final : public Node {
 public:
  Operation(Recipe recipe, Operator rule) : Node(std::move(recipe)), rule_(rule) {}

  Site site_of_parts(const Site& site) const override {
    return rule_.site_of_parts(site, recipe().arguments);
  }
  Lowered combine(const Site& site, Parts parts) const override {
    return rule_.build(site, recipe().arguments, parts);
  }

 private:
  Operator rule_;
};

void expect(const Recipe& recipe, size_t argument_count, size_t part_count) {
  recipe.expect(argument_count == kAnyCount ? recipe.arguments.size() : argument_count, part_count);
}

// The roots at `point` instead of the stand-in. Unlike Listing::substitute, this keeps all other inputs.
std::vector<Expr> moved(const expr::Listing& listing, const Vec3& point) {
  std::vector<Expr> done, roots;
  done.reserve(listing.rows().size());
  for (const auto& [node, operands] : listing.rows()) {
    if (node->op == expr::Op::kInput && node->value >= kFirstStandIn) {
      done.push_back(node->value == kFirstStandIn       ? point.x
                     : node->value == kFirstStandIn + 1 ? point.y
                                                        : point.z);
    } else if (node->varying && arity(node->op) > 0) {
      done.push_back(make(node->op, done[operands[0]], done[operands[1]], done[operands[2]]));
    } else {
      done.emplace_back(node);
    }
  }
  for (const uint32_t row : listing.root_rows()) roots.push_back(done[row]);
  return roots;
}

}  // namespace

Shape make_from(const std::map<std::string, Formula>& table, Recipe& recipe) {
  const auto found = table.find(recipe.kind);
  if (found == table.end()) return nullptr;
  expect(recipe, found->second.argument_count, 0);
  return std::make_shared<Primitive>(std::move(recipe), found->second);
}

Shape make_from(const std::map<std::string, Operator>& table, Recipe& recipe) {
  const auto found = table.find(recipe.kind);
  if (found == table.end()) return nullptr;
  expect(recipe, found->second.argument_count, found->second.part_count);
  return std::make_shared<Operation>(std::move(recipe), found->second);
}

int whole_number(const Expr& argument, int low, int high) {
  if (!argument.is_constant() || !(argument->value >= low && argument->value <= high)) {
    throw std::invalid_argument("a count in a shape is out of range");
  }
  return static_cast<int>(argument->value);
}

Lowered solid(const Site& site, Expr value, const Hull& hull) {
  const auto size = [&](const Expr& each) { return std::fmax(site.number(each), 0.0); };
  const Eigen::Matrix3d axes = site.root_from_part.linear();
  const Eigen::Vector3d half(size(hull.half_size.x), size(hull.half_size.y), size(hull.half_size.z));
  const Eigen::Vector3d reach =
      axes.cwiseAbs() * half + size(hull.ball_radius) * axes.rowwise().norm() +
      size(hull.disc_radius) * (axes.col(0).cwiseAbs2() + axes.col(2).cwiseAbs2()).cwiseSqrt();
  Site centred = site;
  centred.root_from_part.linear().setIdentity();
  Lowered result = leaf(centred, std::move(value), Box(-reach, reach));
  result.extent.rate = axes.rowwise().norm();
  return result;
}

Expr corner(const Expr& a, const Expr& b) { return length(max(a, 0), max(b, 0)) + min(max(a, b), 0); }

Expr corner(const Vec3& distances) { return length(max(distances, 0)) + min(largest(distances), 0); }

Expr from_arc(const Expr& u, const Expr& v, const Expr& radius, const Expr& degrees) {
  const auto [toward_end, past_end] = turned(u, abs(v), clamp(degrees, 0, 360) * (-kDegree / 2));
  return select(0 < past_end, length(toward_end - radius, past_end), length(u, v) - radius);
}

Vec3 folded(const Vec3& point, const Vec3& normal) {
  if (normal.x.is(1)) return {abs(point.x), point.y, point.z};
  if (normal.y.is(1)) return {point.x, abs(point.y), point.z};
  if (normal.z.is(1)) return {point.x, point.y, abs(point.z)};
  return point + normal * -2 * min(dot(point, normal), 0);
}

std::array<Expr, 2> turned(const Expr& u, const Expr& v, const Expr& radians) {
  const Expr c = cos(radians), s = sin(radians);
  return {u * c + v * -s, u * s + v * c};
}

Site own_space(const Site& site, Vec3 point) {
  Site result = site;
  result.point = std::move(point);
  result.root_from_part.setIdentity();
  return result;
}

Lowered placed_in_root(const Site& site, Lowered own) {
  const Eigen::Matrix3d axes = site.root_from_part.linear();
  const Extent extent = settled(own.extent);
  if (is_finite(extent.core)) own.focus = extent.core;
  own.focus = transformed(site.root_from_part, own.focus);
  own.extent = {transformed(site.root_from_part, extent.core),
                extent.rate.allFinite() ? (axes.cwiseAbs() * extent.rate).eval() : everywhere().max()};
  own.feature *= axes.colwise().norm().minCoeff();
  return own;
}

Extent settled(const Extent& extent) {
  Box core = extent.box();
  // An intersection of parts that lie apart is inverted, yet it fills once it is offset enough.
  for (int axis = 0; axis < 3; ++axis) {
    double &low = core.min()[axis], &high = core.max()[axis];
    if (low > high && low < std::numeric_limits<double>::max() / 2) low = high = (low + high) / 2;
  }
  return {core, extent.rate};
}

Box box_at(const Extent& extent, double level) {
  if (std::isinf(level)) return everywhere();
  Extent grown = settled(extent);
  grown.slack = level;
  return grown.box();
}

double radius_about(int axis, const Box& box) {
  if (box.isEmpty()) return 0;
  const Eigen::Vector3d far = box.min().cwiseAbs().cwiseMax(box.max().cwiseAbs());
  return std::hypot(far[(axis + 1) % 3], far[(axis + 2) % 3]);
}

Extent spun(int axis, const Extent& extent) {
  Extent result = settled(extent);
  if (result.core.isEmpty()) return result;
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  const double radius = radius_about(axis, result.core);
  result.core.min()[u] = result.core.min()[v] = -radius;
  result.core.max()[u] = result.core.max()[v] = radius;
  result.rate[u] = result.rate[v] = std::hypot(result.rate[u], result.rate[v]);
  return result;
}

Vec3 stand_in() {
  return {Expr::input(kFirstStandIn), Expr::input(kFirstStandIn + 1), Expr::input(kFirstStandIn + 2)};
}

Site stand_in_site(const Site& site, Arguments) {
  Site result = own_space(site, stand_in());
  result.measured = true;
  return result;
}

Expr as_formula(const Expr& value_at_stand_in) {
  return moved(expr::Listing({value_at_stand_in}), expr::make_input_point())[0];
}

Lowered with_bounds(const Site& site, Lowered part) {
  part.extent = settled(part.extent);
  if (part.loose && !part.extent.core.isEmpty() && !is_finite(part.extent.core)) {
    const expr::Program program(std::make_shared<expr::Tape>(as_formula(part.value)), *site.parameters);
    part.extent = {search_bounds(program, part.extent.core), everywhere().max()};
  }
  return part;
}

Lowered copies(const Site& site, const Lowered& part, double count, const std::function<Vec3(int)>& point) {
  constexpr double kMostOperations = 2e6;
  std::vector<Expr> roots = part.paint;
  roots.push_back(part.value);
  const expr::Listing listing(std::move(roots));
  if (count > 1 && !(count * static_cast<double>(listing.rows().size()) <= kMostOperations)) {
    throw std::invalid_argument(
        "so many copies of a repeated shape overlap that its formula would pass 2,000,000 operations: "
        "widen the spacing or lower the count");
  }
  Lowered whole = part;
  for (int i = 0; i < count; ++i) {
    Paint paint = moved(listing, point(i));
    const Expr value = paint.back();
    paint.pop_back();
    whole.paint = i == 0 ? paint : joined_paint(site, whole.paint, paint, whole.value, value, 0);
    whole.value = i == 0 ? value : min(whole.value, value);
  }
  return whole;
}

// Each point of the part has its nearest copy within half a unit. The span is rounded out to halves, so that
// an animation seldom changes the graph.
Neighbours::Neighbours(double low, double high) {
  const double from = std::floor(2 * low + 1e-9) / 2, to = std::ceil(2 * high - 1e-9) / 2;
  count = std::ceil(to - from) + 1;
  shift = (from + to + count - 1) / 2;
}

}  // namespace shadecast::sdf
