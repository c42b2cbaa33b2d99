#include "sdf/meshing/meshing.h"

#include <pybind11/stl.h>

#include "bindings/bindings.h"

namespace shadecast::bindings {

void bind_meshing(py::module_ module) {
  using namespace sdf::meshing;
  module.attr("MOST_NODES") = kMostNodes;
  py::class_<Lattice>(module, "Lattice").def(py::init<std::array<double, 3>, double, std::array<int, 3>>());
  module.def("estimate", [](const sdf::Field& field, const Lattice& lattice) {
    const NativeWork work;
    const Estimate found = estimate(field, lattice);
    return std::pair(found.triangles, found.bytes);
  });
  module.def("triangulate", [](const sdf::Field& field, const Lattice& lattice, double crease_angle,
                               const py::function& report) {
    const NativeWork work;
    auto triangles = triangulate(field, lattice, [&](double done) {
      const py::gil_scoped_acquire gil;
      report(done);
    });
    triangles->crease_angle = crease_angle;
    return triangles;
  });
}

}  // namespace shadecast::bindings
