#include "sdf/paint.h"

#include <stdexcept>

namespace shadecast::sdf {
namespace {

// Gives its part's bare surfaces a material, whose number is the one argument.
class Painted final : public Node {
 public:
  using Node::Node;

  std::optional<Placement> placement(const Parameters&) const override {
    return Placement{Eigen::Affine3d::Identity(), 1};
  }

  Site site_of_parts(const Site& site) const override {
    Site result = site;
    if (site.palette != nullptr) result.bare = &channels(*site.palette);
    return result;
  }

  Lowered combine(const Site& site, std::span<const Lowered> parts) const override {
    Lowered result = parts.front();
    if (site.palette != nullptr && result.paint.empty()) result.paint = channels(*site.palette);
    return result;
  }

 private:
  const Paint& channels(const Palette& palette) const {
    return palette.materials.at(static_cast<int64_t>(argument(0)->value));
  }
};

// merge(channel of a, channel of b, whether it may be mixed), for each channel in which the two differ.
template <class Merge>
Paint merged(const Site& site, const Paint& a, const Paint& b, Merge merge) {
  Paint result = a.empty() ? *site.bare : a;
  const Paint& other = b.empty() ? *site.bare : b;
  for (size_t i = 0; i < result.size(); ++i) {
    if (result[i] != other[i])
      result[i] = merge(result[i], other[i], i + site.palette->picked < result.size());
  }
  return result;
}

}  // namespace

Paint joined_paint(const Site& site, const Paint& paint_a, const Paint& paint_b, const Expr& a, const Expr& b,
                   const Expr& width) {
  if (paint_a.empty() && paint_b.empty()) return {};
  const Expr only_b = b < a, lead = b - a, reach = max(width, expr::kTiny);
  const Expr all_a = reach <= lead, all_b = lead <= -reach, share = lead * (-0.5 / reach) + 0.5;
  return merged(site, paint_a, paint_b, [&](const Expr& p, const Expr& q, bool mixable) {
    if (!mixable || width.is(0)) return select(only_b, q, p);
    return select(all_a, p, select(all_b, q, (q - p) * share + p));
  });
}

Paint mixed_paint(const Site& site, const Paint& a, const Paint& b, const Expr& share) {
  if (a.empty() && b.empty()) return {};
  return merged(site, a, b, [&](const Expr& p, const Expr& q, bool mixable) {
    return mixable ? (q - p) * share + p : select(0.5 < share, q, p);
  });
}

Paint paint_at(const Node& root, const Vec3& point, const Palette& palette, const Paint& bare,
               const Parameters& parameters) {
  for (const auto& [number, channels] : palette.materials) {
    if (channels.size() != bare.size())
      throw std::invalid_argument("materials differ in their channel count");
  }
  Site site{point, 0, Eigen::Affine3d::Identity(), &parameters};
  if (root.parametric()) site.level = kInfinity;  // the paint must serve other values of the parameters too
  site.palette = &palette;
  site.bare = &bare;
  const Paint paint = lower(root, site).paint;
  return paint.empty() ? bare : paint;
}

Shape make_painted(Recipe& recipe) {
  if (recipe.kind != "material") return nullptr;
  recipe.expect(1, 1);
  return std::make_shared<Painted>(std::move(recipe));
}

}  // namespace shadecast::sdf
