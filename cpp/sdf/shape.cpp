#include "sdf/shape.h"

#include <stdexcept>

#include "base/threads.h"

namespace shadecast::sdf {

Box Extent::box() const {
  if (slack == 0) return core;
  if (!rate.allFinite()) return everywhere();
  return {core.min() - slack * rate, core.max() + slack * rate};
}

Lowered leaf(const Site& site, Expr value, const Box& bounds) {
  Lowered result{
      std::move(value),
      {transformed(site.root_from_part, bounds), site.root_from_part.linear().cwiseAbs().rowwise().sum()}};
  if (is_finite(result.extent.core) && !bounds.isEmpty()) {
    result.focus = result.extent.core;
    if (const double diagonal = result.focus.diagonal().norm(); diagonal > 0) result.feature = diagonal;
  }
  return result;
}

void Recipe::expect(size_t argument_count, size_t part_count) const {
  if (arguments.size() != argument_count || parts.size() != part_count) {
    throw std::invalid_argument("wrong number of arguments or parts for a " + kind);
  }
}

Node::Node(Recipe recipe) : recipe_(std::move(recipe)) {
  for (const Expr& each : recipe_.arguments) parametric_ |= each->parametric;
  for (const Shape& part : recipe_.parts) {
    size_ += part->size_;
    parametric_ |= part->parametric_;
  }
  if (size_ > kMaxSize) {
    throw std::invalid_argument("a shape may hold at most " + std::to_string(kMaxSize) +
                                " primitives and operators, got " + std::to_string(size_));
  }
}

// Frees through a list rather than by recursion: a chain of unions may be 100,000 deep.
Node::~Node() {
  std::vector<Shape> doomed = std::move(recipe_.parts);
  while (!doomed.empty()) {
    const Shape part = std::move(doomed.back());
    doomed.pop_back();
    if (part.use_count() > 1) continue;
    for (Shape& inner : part->recipe_.parts) doomed.push_back(std::move(inner));
    part->recipe_.parts.clear();
  }
}

Shape make_shape(Recipe recipe) {
  for (const Shape& part : recipe.parts) {
    if (!part) throw std::invalid_argument("a part of a " + recipe.kind + " is missing");
  }
  for (const auto make : {make_primitive, make_boolean, make_placed, make_custom, make_fractal, make_flat,
                          make_sweep, make_warp, make_repeat, make_painted, make_mesh}) {
    if (Shape shape = make(recipe)) return shape;
  }
  throw std::invalid_argument("unknown kind of shape '" + recipe.kind + "'");
}

Lowered lower(const Node& root, const Site& site) {
  struct Visit {
    const Node* node;
    Site site_of_parts;
    size_t parts_done = 0;
  };
  std::vector<Visit> path{{&root, root.site_of_parts(site)}};
  std::vector<Lowered> results;
  for (int64_t turn = 1; !path.empty(); ++turn) {
    if (turn % 1024 == 0) checkpoint();
    Visit& visit = path.back();
    const std::vector<Shape>& parts = visit.node->recipe().parts;
    if (visit.parts_done < parts.size()) {
      const Node* part = parts[visit.parts_done++].get();
      path.push_back({part, part->site_of_parts(visit.site_of_parts)});
      continue;
    }
    const Site& own_site = path.size() > 1 ? path[path.size() - 2].site_of_parts : site;
    Lowered result = visit.node->combine(own_site, std::span(results).last(parts.size()));
    results.erase(results.end() - std::ssize(parts), results.end());
    results.push_back(std::move(result));
    path.pop_back();
  }
  return results.back();
}

}  // namespace shadecast::sdf
