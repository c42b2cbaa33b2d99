#include <pybind11/stl.h>

#include "bindings/arrays.h"
#include "bindings/geometry.h"
#include "sdf/field.h"

namespace shadecast::bindings {
namespace {

using namespace sdf;

py::array sample_points(const Sampler& sampler, py::handle points, bool normals) {
  ArrayArgument argument(points, "points", 3);
  const Extents shape = broadcast({&argument});
  py::array results = new_array(argument.array.dtype(), shape, normals ? 3 : 0);
  void* data = results.mutable_data();
  const NativeWork work;
  sampler(argument.rows, element_count(shape), normals, data);
  return results;
}

template <class Prepared>
std::shared_ptr<Prepared> prepare(const Shape& shape, Parameters parameters, const Prepared* previous) {
  const NativeWork work;
  return std::make_shared<Prepared>(shape, std::move(parameters), previous);
}

}  // namespace

void bind_sdf(py::module_ module) {
  py::class_<Node, Shape>(module, "Node")
      .def(py::init([](std::string kind, std::vector<Expr> arguments, std::vector<Shape> parts) {
        return make_shape({std::move(kind), std::move(arguments), std::move(parts)});
      }))
      .def_property_readonly("kind", [](const Node& self) { return self.recipe().kind; })
      .def_property_readonly("arguments", [](const Node& self) { return self.recipe().arguments; })
      .def_property_readonly("parts", [](const Node& self) { return self.recipe().parts; })
      .def_property_readonly("parametric", &Node::parametric)
      .def("at", [](const Node& self, const Expr& x, const Expr& y, const Expr& z) {
        const Parameters defaults;
        Site site{{x, y, z}, 0, Eigen::Affine3d::Identity(), &defaults};
        site.open_ended = true;
        return lower(self, site).value;
      });
  py::class_<Sampler, std::shared_ptr<Sampler>>(module, "Sampler")
      .def(py::init(&prepare<Sampler>))
      .def("__call__", &sample_points);
  py::class_<Field, Geometry, std::shared_ptr<Field>>(module, "Field")
      .def(py::init(&prepare<Field>))
      .def("focus",
           [](const Field& self) {
             return corners(transformed(self.local_from_object.inverse(), self.focus));
           })
      .def("bounds", [](const Field& self) { return corners(self.shape_bounds()); });
}

}  // namespace shadecast::bindings
