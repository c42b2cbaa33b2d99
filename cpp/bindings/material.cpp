#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "render/appearance.h"
#include "render/palette.h"
#include "render/sheer_casters.h"
#include "scene/scene.h"

namespace shadecast::bindings {
namespace {

using expr::Expr;

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

// Equal for equal expressions, for as long as they live.
py::bytes identity(const std::vector<Expr>& expressions) {
  std::vector<uintptr_t> addresses;
  addresses.reserve(expressions.size());
  for (const Expr& each : expressions) addresses.push_back(reinterpret_cast<uintptr_t>(each.node()));
  return {reinterpret_cast<const char*>(addresses.data()), addresses.size() * sizeof(uintptr_t)};
}

std::shared_ptr<Appearance> make_appearance(std::shared_ptr<mesh::Triangles> triangles,
                                            const Contiguous<float>& colors,
                                            const Contiguous<int32_t>& materials) {
  const auto* rows = reinterpret_cast<const Appearance::Colors::value_type*>(colors.data());
  Appearance::Colors corner_colors(rows, rows + colors.size() / 12);
  std::vector<int32_t> face_materials(materials.data(), materials.data() + materials.size());
  const NativeWork work;
  return std::make_shared<Appearance>(std::move(triangles), std::move(corner_colors),
                                      std::move(face_materials));
}

std::shared_ptr<Palette> make_palette(
    const std::vector<std::pair<std::shared_ptr<Shader>, std::shared_ptr<Family>>>& groups,
    const std::vector<std::tuple<int, int, Traits>>& materials,
    const std::vector<std::tuple<int, int, std::shared_ptr<Appearance>>>& outfits,
    const Contiguous<int>& worn) {
  const auto as = []<class T>(std::vector<T> result, const auto& tuples) {
    for (const auto& each : tuples) result.push_back(std::make_from_tuple<T>(each));
    return result;
  };
  return std::make_shared<Palette>(as(std::vector<Group>(), groups), as(std::vector<Material>(), materials),
                                   as(std::vector<Outfit>(), outfits),
                                   std::vector(worn.data(), worn.data() + worn.size()));
}

}  // namespace

void bind_material(py::module_ module) {
  py::dict inputs;
#define X(id, name, size) inputs[name] = py::make_tuple(int{k##id}, size);
  SHADECAST_INPUTS(X)
#undef X
  module.attr("INPUTS") = inputs;
  module.attr("FIRST_INPUT") = kFirstInput;
  module.attr("FIRST_SLOT") = kFirstSlot;
  module.def("identity", &identity);
  py::class_<Pattern>(module, "Pattern")
      .def(py::init<std::vector<Expr>>())
      .def_property_readonly("key", [](const Pattern& self) { return identity(self.roots); })
      .def_property_readonly("slots", [](const Pattern& self) { return self.constants.size(); })
      .def_readonly("reads", &Pattern::reads)
      .def_readonly("parameters", &Pattern::parameters);
  py::class_<Family, std::shared_ptr<Family>>(module, "Family")
      .def(py::init(
          [](const std::vector<const Pattern*>& members) { return std::make_shared<Family>(members); }))
      .def_readonly("varying", &Family::varying)
      .def("roots", &Family::roots);
  py::class_<Shader, std::shared_ptr<Shader>>(module, "Shader")
      .def(py::init<Expr, std::vector<Expr>, std::vector<Expr>, bool>());
  py::class_<Traits>(module, "Traits")
      .def(py::init(
          [](uint8_t role, bool sheer, bool nearest_only, uint32_t mask, uint32_t inside, uint32_t outside,
             int steps) { return Traits{Role{role}, sheer, nearest_only, mask, inside, outside, steps}; }));
  py::class_<Appearance, std::shared_ptr<Appearance>>(module, "Appearance").def(py::init(&make_appearance));
  py::class_<Palette, std::shared_ptr<Palette>>(module, "Palette").def(py::init(&make_palette));
  py::class_<Programs, std::shared_ptr<Programs>>(module, "Programs")
      .def(py::init<std::shared_ptr<Palette>, expr::Parameters>());
  py::class_<SheerCasters, Casters, std::shared_ptr<SheerCasters>>(module, "SheerCasters")
      .def(py::init<const Scene&, int, std::shared_ptr<Programs>>(), py::keep_alive<1, 2>());
}

}  // namespace shadecast::bindings
