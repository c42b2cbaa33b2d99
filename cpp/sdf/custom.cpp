// A user's traced formula. Arguments: the formula over inputs 0 to 2, its Lipschitz bound (infinite if not
// given), and the lower and upper corner of the box that it is cut to (infinite if not given).
#include "base/cached.h"
#include "sdf/shape.h"
#include "sdf/survey.h"

namespace shadecast::sdf {
namespace {

class Custom final : public Node {
 public:
  using Node::Node;

  Lowered combine(const Site& site, std::span<const Lowered>) const override {
    const std::array point = {site.point.x, site.point.y, site.point.z};
    Expr value = formula_.substitute(point)[0];
    if (!site.for_rays() && !site.measured) return leaf(site, value, everywhere());

    const Survey survey = surveyed(*site.parameters);
    if (survey.undefined_somewhere) value = select(make(expr::Op::kIsNan, value), 1e30, value);
    const double slope = std::isfinite(survey.lipschitz) ? survey.lipschitz : 1;
    const Box given = given_bounds();
    for (int axis = 0; axis < 3 && is_finite(given); ++axis) {
      value = max(value, (abs(point[axis] - given.center()[axis]) - given.sizes()[axis] / 2) * slope);
    }
    // A formula that is no distance has no units in which to compare it with the tolerance.
    const bool fuzzy = std::isfinite(survey.lipschitz) || !survey.has_inside;
    Lowered result =
        leaf(site, fuzzy ? with_fuzz(value, site.tolerance * std::min(slope, 1.0)) : value, survey.bounds);
    result.extent.rate *= is_finite(given) ? 1 / slope : kInfinity;
    result.lipschitz = survey.lipschitz;
    result.fuzzy = fuzzy;
    result.loose = is_finite(survey.bounds);
    return result;
  }

 private:
  Box given_bounds() const {
    const auto corner = [&](int first) {
      return Eigen::Vector3d(argument(first)->value, argument(first + 1)->value, argument(first + 2)->value);
    };
    return {corner(2), corner(5)};
  }

  // One shape may be placed thousands of times, so the last survey is kept.
  Survey surveyed(const Parameters& parameters) const {
    const Parameters relevant = parametric() ? parameters : Parameters{};
    auto last = last_survey_.get();
    if (!last || last->first != relevant) {
      const expr::Program program(std::make_shared<expr::Tape>(argument(0)), relevant);
      last = std::make_shared<Surveyed>(relevant, survey(program, argument(1)->value, given_bounds()));
      last_survey_.set(last);
    }
    return last->second;
  }

  using Surveyed = std::pair<Parameters, Survey>;
  expr::Listing formula_{{argument(0)}};
  Cached<Surveyed> last_survey_;
};

}  // namespace

Shape make_custom(Recipe& recipe) {
  if (recipe.kind != "custom") return nullptr;
  recipe.expect(8, 0);
  return std::make_shared<Custom>(std::move(recipe));
}

}  // namespace shadecast::sdf
