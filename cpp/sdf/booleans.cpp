// Booleans of any number of parts, folded left to right, and morphs. The one argument of a boolean is the
// width of the blend or chamfer. The results are lower bounds on distance, not exact distances.
#include <algorithm>

#include "sdf/building.h"
#include "sdf/paint.h"

namespace shadecast::sdf {
namespace {

using expr::Op;

void absorb_traits(Lowered& whole, const Lowered& part) {
  whole.feature = std::min(whole.feature, part.feature);
  whole.lipschitz = std::max(whole.lipschitz, part.lipschitz);
  whole.fuzzy |= part.fuzzy;
  whole.loose |= part.loose;
}

class Boolean : public Node {
 public:
  Boolean(Recipe recipe, bool chamfered) : Node(std::move(recipe)), chamfered_(chamfered) {}

  Site site_of_parts(const Site& site) const override {
    Site result = site;
    result.level += 2 * std::fmax(site.number(width()), 0.0);
    return result;
  }

 protected:
  const Expr& width() const { return argument(0); }

  Expr blend(Op hard, const Expr& a, const Expr& b, const Expr& size) const {
    if (size.is(0)) return make(hard, a, b);
    // Halving, where others divide by the root of 2, keeps the slope at 1 whatever the angle between the two.
    if (chamfered_) return make(hard, make(hard, a, b), (a + b + (hard == Op::kMin ? -size : size)) * 0.5);
    return make(hard == Op::kMin ? Op::kSmoothMin : Op::kSmoothMax, a, b, max(size, expr::kTiny));
  }

  // Keeps of `whole` only where `value`, the field of `tool` or its negative, is inside. A bare tool exposes
  // the material that it cuts.
  void cut(const Site& site, Lowered& whole, const Lowered& tool, const Expr& value) const {
    if (!tool.paint.empty())
      whole.paint = joined_paint(site, whole.paint, tool.paint, value, whole.value, width());
    whole.value = blend(Op::kMax, whole.value, value, width());
    absorb_traits(whole, tool);
    whole.loose = true;  // half-spaces can enclose a solid between them
  }

 private:
  bool chamfered_;
};

class Union final : public Boolean {
 public:
  using Boolean::Boolean;

  Lowered combine(const Site& site, Parts parts) const override {
    if (parts.empty()) return {kInfinity, {}};
    const Expr size = std::fmax(site.number(width()), 0.0);
    Lowered whole = parts.front();
    bool capped = site.palette == nullptr;
    for (const Lowered& part : parts.subspan(1)) {
      capped = capped || cap(site, whole, size->value, parts);
      whole.paint = joined_paint(site, whole.paint, part.paint, whole.value, part.value, width());
      whole.value = blend(Op::kMin, whole.value, part.value, width());
      const double slack = blend(Op::kMax, whole.extent.slack, part.extent.slack, size)->value;
      enclose(whole, part);
      whole.extent.slack = slack;
    }
    return whole;
  }

 private:
  // Paint is wanted only on the surface. Once a union is long, its value so far is held down to a little
  // above that, so that pruning drops every part that is further away, and not just those that another one
  // hides.
  static bool cap(const Site& site, Lowered& whole, double width, Parts parts) {
    constexpr uint32_t kLong = 32;
    if (whole.value->depth < kLong) return false;
    // Rays stop short of a fuzzy part, and other formulas have no units.
    const auto plain = [](const Lowered& each) { return !each.fuzzy && std::isfinite(each.lipschitz); };
    const double margin = whole.lipschitz * whole.feature / site.root_from_part.linear().norm();
    if (const double ceiling = site.level + 3 * width + margin / 2;
        std::isfinite(ceiling) && std::ranges::all_of(parts, plain)) {
      whole.paint = joined_paint(site, whole.paint, {}, whole.value, ceiling, 0);
      whole.value = min(whole.value, ceiling);
    }
    return true;
  }
};

class Intersection final : public Boolean {
 public:
  using Boolean::Boolean;

  Lowered combine(const Site& site, Parts parts) const override {
    if (parts.empty()) return {-kInfinity, {everywhere()}};
    Lowered whole = parts.front();
    for (const Lowered& part : parts.subspan(1)) {
      if (whole.paint.empty()) whole.paint = part.paint;
      cut(site, whole, part, part.value);
      whole.extent = {whole.extent.box().intersection(part.extent.box()),
                      whole.extent.rate.cwiseMax(part.extent.rate)};
      whole.focus.extend(part.focus);
    }
    return whole;
  }
};

class Difference final : public Boolean {
 public:
  using Boolean::Boolean;

  Lowered combine(const Site& site, Parts parts) const override {
    Lowered whole = parts.front();
    for (const Lowered& cutter : parts.subspan(1)) {
      // The cutter must take the fuzz away too, or the fuzz would be left as a skin over a flush cut.
      const bool widen = parts.front().fuzzy && !cutter.fuzzy;
      cut(site, whole, cutter, -(widen ? with_fuzz(cutter.value, site.tolerance) : cutter.value));
    }
    return whole;
  }
};

class Xor final : public Boolean {
 public:
  using Boolean::Boolean;

  Lowered combine(const Site& site, Parts parts) const override {
    Lowered whole = parts.front();
    for (const Lowered& part : parts.subspan(1)) {
      // Both must have the fuzz or neither, as in a difference.
      const Expr a = part.fuzzy && !whole.fuzzy ? with_fuzz(whole.value, site.tolerance) : whole.value;
      const Expr b = whole.fuzzy && !part.fuzzy ? with_fuzz(part.value, site.tolerance) : part.value;
      whole.paint = joined_paint(site, whole.paint, part.paint, abs(a), abs(b), 0);
      whole.value = max(min(a, b), -max(a, b));
      enclose(whole, part);
    }
    return whole;
  }
};

// In a mixture, a part matters however far away it is.
Site morph_site(const Site& site, Arguments) {
  Site result = site;
  result.level = kInfinity;
  return result;
}

Lowered morph(const Site& site, Arguments a, Parts parts) { return mixture(site, parts, clamp(a[0], 0, 1)); }

template <class Kind>
Shape boolean(Recipe& recipe, size_t least_parts, bool chamfered) {
  recipe.expect(1, std::max(least_parts, recipe.parts.size()));
  return std::make_shared<Kind>(std::move(recipe), chamfered);
}

}  // namespace

void enclose(Lowered& whole, const Lowered& part) {
  Extent& extent = whole.extent;
  extent.core.extend(part.extent.core);
  extent.rate = extent.rate.cwiseMax(part.extent.rate);
  extent.slack = std::max(extent.slack, part.extent.slack);
  whole.focus.extend(part.focus);
  absorb_traits(whole, part);
}

Lowered mixture(const Site& site, Parts parts, const Expr& share) {
  Lowered whole = parts[0];
  whole.value = parts[0].value * (1 - share) + parts[1].value * share;
  whole.paint = mixed_paint(site, parts[0].paint, parts[1].paint, share);
  enclose(whole, parts[1]);
  return whole;
}

Shape make_boolean(Recipe& recipe) {
  constexpr std::string_view kPrefix = "chamfered_";
  const bool chamfered = recipe.kind.starts_with(kPrefix);
  const std::string kind = recipe.kind.substr(chamfered ? kPrefix.size() : 0);
  if (kind == "union") return boolean<Union>(recipe, 0, chamfered);
  if (kind == "intersection") return boolean<Intersection>(recipe, 0, chamfered);
  if (kind == "difference") return boolean<Difference>(recipe, 1, chamfered);
  if (kind == "xor") return boolean<Xor>(recipe, 1, false);
  static const std::map<std::string, Operator> operators = {{"morph", {1, 2, morph_site, morph}}};  // share
  return make_from(operators, recipe);
}

}  // namespace shadecast::sdf
