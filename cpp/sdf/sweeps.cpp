// Between two dimensions and three. Extruding and revolving keep a distance exact.
#include "expr/analysis.h"
#include "sdf/building.h"

namespace shadecast::sdf {
namespace {

// The extent of a flat part, made to reach `half` to either side of its plane.
Extent thickened(const Extent& extent, double half) {
  Extent result = settled(extent);
  if (result.core.isEmpty()) return result;
  result.core.min().z() = -half;
  result.core.max().z() = half;
  result.rate.z() = 1;
  return result;
}

Lowered capped(const Site& site, Lowered own, const Expr& height) {
  own.value = corner(own.value, abs(site.point.z) - height / 2);
  own.extent = thickened(own.extent, std::fmax(site.number(height), 0.0) / 2);
  own.lipschitz = std::max(own.lipschitz, 1.0);
  return placed_in_root(site, std::move(own));
}

Site extrude_site(const Site& site, Arguments) { return own_space(site, {site.point.x, site.point.y, 0}); }

Lowered extrude(const Site& site, Arguments a, Parts parts) { return capped(site, parts[0], a[0]); }

Lowered loft(const Site& site, Arguments a, Parts parts) {
  const Expr height = max(a[0], expr::kTiny);
  const auto here = [&](const Lowered& part) {
    return copies(site, part, 1, [&](int) { return Vec3{site.point.x, site.point.y, 0}; });
  };
  Lowered whole =
      mixture(site, std::array{here(parts[0]), here(parts[1])}, clamp(site.point.z / height + 0.5, 0, 1));
  // The wall leans by as much as the two fields differ on it.
  const Box box = box_at(whole.extent, site.level);
  double lean = kInfinity;
  if (is_finite(box) && !box.isEmpty()) {
    const Expr gap = as_formula(abs(parts[0].value - parts[1].value));
    const std::array<expr::Range, 3> region{
        {{box.min().x(), box.max().x()}, {box.min().y(), box.max().y()}, {}}};
    lean = range_over(gap, region, *site.parameters).high / site.number(height);
  }
  whole.lipschitz = std::hypot(whole.lipschitz, lean);
  return capped(site, std::move(whole), a[0]);
}

Lowered revolve(const Site& site, Arguments, Parts parts) {
  const Lowered part = with_bounds(site, parts[0]);
  const Box& box = part.extent.core;
  const double size = is_finite(box) && !box.isEmpty() ? box.sizes().x() : 0;
  const bool even = parity(part.value, stand_in().x) <= expr::Parity::kEven;
  const bool left = box.min().x() < -1e-6 * size && !even, right = !left || box.max().x() > 1e-6 * size;
  Expr out = length(site.point.x, site.point.z);
  // An edge along the axis would leave a line of zeros through the solid, down which a ray could slip.
  const double gap = std::min(std::abs(box.min().x()), std::abs(box.max().x()));
  if (gap < 1e-6 * size) out = max(out, std::exp2(std::floor(std::log2(size)) - 12));
  Lowered whole = copies(site, part, left && right ? 2 : 1,
                         [&](int i) { return Vec3{right && i == 0 ? out : -out, site.point.y, 0}; });
  whole.extent = thickened(whole.extent, 0);
  whole.extent.rate.z() = 0;
  whole.extent = spun(1, whole.extent);
  return placed_in_root(site, std::move(whole));
}

Site slice_site(const Site& site, Arguments a) { return own_space(site, {site.point.x, site.point.y, a[0]}); }

Lowered slice(const Site& site, Arguments, Parts parts) {
  Lowered own = parts[0];
  own.extent = thickened(own.extent, 0);
  return placed_in_root(site, std::move(own));
}

}  // namespace

Shape make_sweep(Recipe& recipe) {
  static const std::map<std::string, Operator> operators = {
      {"extrude", {1, 1, extrude_site, extrude}},  // height along z
      {"loft", {1, 2, stand_in_site, loft}},       // height along z
      {"revolve", {0, 1, stand_in_site, revolve}},
      {"slice", {1, 1, slice_site, slice}},  // z
  };
  return make_from(operators, recipe);
}

}  // namespace shadecast::sdf
