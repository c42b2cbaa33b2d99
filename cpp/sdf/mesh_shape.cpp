// A mesh as a solid, in the mesh's local space. The one argument is its mesh::Distance.
#include <stdexcept>

#include "mesh/distance.h"
#include "sdf/shape.h"

namespace shadecast::sdf {
namespace {

class MeshShape final : public Node {
 public:
  explicit MeshShape(Recipe recipe) : Node(std::move(recipe)) {
    const auto* distance = dynamic_cast<const mesh::Distance*>(argument(0)->callee.get());
    if (distance == nullptr) throw std::invalid_argument("a mesh shape needs a mesh's distance");
    bounds_ = distance->local_bounds();
  }

  Lowered combine(const Site& site, std::span<const Lowered>) const override {
    const std::array point = {site.point.x, site.point.y, site.point.z};
    return leaf(site, call(argument(0)->callee, point)[0], bounds_);
  }

 private:
  Box bounds_;
};

}  // namespace

Shape make_mesh(Recipe& recipe) {
  if (recipe.kind != "mesh") return nullptr;
  recipe.expect(1, 0);
  return std::make_shared<MeshShape>(std::move(recipe));
}

}  // namespace shadecast::sdf
