#include "bindings/bindings.h"

// One for each submodule. They are declared here so that a new one rebuilds no other.
namespace shadecast::bindings {
void bind_base(py::module_ module);
void bind_space(py::module_ module);
void bind_image(py::module_ module);
void bind_expr(py::module_ module);
void bind_native(py::module_ module);
void bind_compute(py::module_ module);
void bind_filters(py::module_ module);
void bind_mesh(py::module_ module);
void bind_sdf(py::module_ module);
void bind_meshing(py::module_ module);
void bind_shapes(py::module_ module);
void bind_scene(py::module_ module);
void bind_light(py::module_ module);
void bind_material(py::module_ module);
void bind_render(py::module_ module);
void bind_texture(py::module_ module);
void bind_cuda(py::module_ module);
}  // namespace shadecast::bindings

PYBIND11_MODULE(_core, module) {
  using namespace shadecast::bindings;
  bind_base(module.def_submodule("base"));
  bind_space(module.def_submodule("space"));
  bind_image(module.def_submodule("image"));
  bind_expr(module.def_submodule("expr"));
  bind_native(module.def_submodule("native"));
  bind_compute(module.def_submodule("compute"));
  bind_filters(module.def_submodule("filters"));
  bind_mesh(module.def_submodule("mesh"));
  bind_sdf(module.def_submodule("sdf"));
  bind_meshing(module.def_submodule("meshing"));
  bind_shapes(module.attr("sdf"));
  bind_scene(module.def_submodule("scene"));
  bind_light(module.def_submodule("light"));
  bind_material(module.def_submodule("material"));
  bind_render(module.def_submodule("render"));
  bind_texture(module.def_submodule("texture"));
  bind_cuda(module.def_submodule("cuda"));
}
