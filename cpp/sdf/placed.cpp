// Translation, rotation and scaling of one part. Non-uniform scaling turns a distance into a lower bound.
#include <stdexcept>

#include "sdf/building.h"

namespace shadecast::sdf {
namespace {

// part point = rows * (parent point) + shift
struct Motion {
  std::array<Vec3, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vec3 shift{};
  Expr least_stretch = 1, most_stretch = 1;
};

Motion rotation(const Expr& degrees, const Vec3& any_axis) {
  // Quarter turns come out exact, so that they cost nothing and keep faces flush.
  const auto snapped = [](const Expr& value) { return select(abs(value) < 1e-15, 0, value); };
  const Expr angle = make(expr::Op::kMod, degrees, 360) * kDegree;
  const Expr c = snapped(cos(angle)), s = snapped(sin(angle));
  const Vec3 axis = any_axis * (1 / length(any_axis)), along = axis * (1 - c), around = axis * s;
  return {{{along * axis.x + Vec3{c, around.z, -around.y}, along * axis.y + Vec3{-around.z, c, around.x},
            along * axis.z + Vec3{around.y, -around.x, c}}}};
}

Motion scaling(const Vec3& factor) {
  return {{{{1 / factor.x, 0, 0}, {0, 1 / factor.y, 0}, {0, 0, 1 / factor.z}}},
          {},
          smallest(abs(factor)),
          largest(abs(factor))};
}

class Placed final : public Node {
 public:
  explicit Placed(Recipe recipe) : Node(std::move(recipe)) {
    const std::string& kind = this->recipe().kind;
    if (kind == "translate") motion_.shift = vector_argument(0) * -1;
    if (kind == "rotate") motion_ = rotation(argument(0), vector_argument(1));
    if (kind == "scale") motion_ = scaling(vector_argument(0));
  }

  std::optional<Placement> placement(const Parameters& parameters) const override { return at(parameters); }

  Placement at(const Parameters& parameters) const {
    const auto numbers = [&](const Vec3& v) {
      return Eigen::Vector3d(evaluate(v.x, parameters), evaluate(v.y, parameters), evaluate(v.z, parameters));
    };
    Placement result{Eigen::Affine3d(Eigen::Translation3d(numbers(motion_.shift))),
                     evaluate(motion_.least_stretch, parameters)};
    for (int row = 0; row < 3; ++row) result.part_from_parent.linear().row(row) = numbers(motion_.rows[row]);
    if (!result.part_from_parent.matrix().allFinite() ||
        result.part_from_parent.linear().determinant() == 0) {
      throw std::invalid_argument("a shape's " + recipe().kind +
                                  " is singular or not finite at this time and params");
    }
    return result;
  }

  Site site_of_parts(const Site& site) const override {
    const auto& [rows, shift, least_stretch, most_stretch] = motion_;
    const Vec3& p = site.point;
    const Placement placement = at(*site.parameters);
    Site result = site;
    result.point = Vec3{dot(rows[0], p), dot(rows[1], p), dot(rows[2], p)} + shift;
    result.tolerance = site.tolerance * (1 / most_stretch);
    result.root_from_part = site.root_from_part * placement.part_from_parent.inverse();
    result.level /= placement.value_scale;
    return result;
  }

  Lowered combine(const Site& site, std::span<const Lowered> parts) const override {
    const double stretch = site.number(motion_.least_stretch);
    Lowered result = parts.front();
    result.value = result.value * motion_.least_stretch;
    result.extent.rate /= stretch;
    result.extent.slack *= stretch;
    return result;
  }

 private:
  Motion motion_;
};

}  // namespace

std::array<Vec3, 3> unrotation(const Expr& degrees, const Vec3& axis) { return rotation(degrees, axis).rows; }

Shape make_placed(Recipe& recipe) {
  if (recipe.kind != "translate" && recipe.kind != "rotate" && recipe.kind != "scale") return nullptr;
  recipe.expect(recipe.kind == "rotate" ? 4 : 3, 1);
  return std::make_shared<Placed>(std::move(recipe));
}

}  // namespace shadecast::sdf
