#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "bindings/geometry.h"
#include "mesh/distance.h"
#include "mesh/sampling.h"
#include "mesh/surface.h"

namespace shadecast::bindings {
namespace {

using mesh::Triangles;

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

template <class T, size_t kColumns>
void copy_rows(const Contiguous<T>& array, std::vector<std::array<T, kColumns>>& rows) {
  rows.resize(array.size() / kColumns);
  if (!rows.empty()) std::memcpy(rows.data(), array.data(), rows.size() * sizeof rows[0]);
}

// A read-only view that keeps its owner alive.
template <class T, size_t kColumns>
py::array view(const py::object& owner, std::vector<std::array<T, kColumns>> Triangles::* member) {
  const auto& rows = owner.cast<const Triangles&>().*member;
  py::array_t<T> result({rows.size(), kColumns}, reinterpret_cast<const T*>(rows.data()), owner);
  result.attr("setflags")(py::arg("write") = false);
  return result;
}

py::array shading_normals(const Triangles& triangles) {
  const auto normals = [&] {
    const NativeWork work;
    return triangles.shading_normals();
  }();
  return py::array_t<float>({normals->size(), size_t{3}, size_t{3}},
                            reinterpret_cast<const float*>(normals->data()));
}

py::tuple sample(const Triangles& triangles, py::ssize_t count, uint64_t seed) {
  const std::array<py::ssize_t, 2> shape{count, 3};
  py::array_t<double> positions(shape), normals(shape), weights(shape);
  py::array_t<int32_t> faces(count);
  const mesh::Samples samples{positions.mutable_data(), normals.mutable_data(), weights.mutable_data(),
                              faces.mutable_data()};
  const double area = [&] {
    const NativeWork work;
    return sample_surface(triangles, count, seed, samples);
  }();
  return py::make_tuple(positions, normals, faces, weights, area);
}

std::shared_ptr<mesh::Distance> make_distance(std::shared_ptr<Triangles> triangles) {
  const NativeWork work;
  return std::make_shared<mesh::Distance>(std::move(triangles));
}

// From a pickle.
std::shared_ptr<mesh::Distance> restore_distance(const py::object& vertices, const py::object& faces) {
  const py::object checked = py::module_::import("shadecast.mesh").attr("Mesh")(vertices, faces);
  return make_distance(checked.attr("_triangles").cast<std::shared_ptr<Triangles>>());
}

py::dict describe(const mesh::Distance& distance) {
  const py::object triangles = py::cast(std::const_pointer_cast<Triangles>(distance.triangles()));
  return py::dict(py::arg("vertices") = triangles.attr("vertices"),
                  py::arg("faces") = triangles.attr("faces"));
}

}  // namespace

void bind_mesh(py::module_ module) {
  py::class_<mesh::Distance, expr::Function, std::shared_ptr<mesh::Distance>>(module, "MeshDistance")
      .def(py::init(&make_distance))
      .def(py::init(&restore_distance), py::arg("vertices"), py::arg("faces"))
      .def("describe", &describe)
      .def("frame", [](const mesh::Distance& self) {
        const mesh::LocalFrame frame = self.frame();
        return std::pair(std::array{frame.shift.x(), frame.shift.y(), frame.shift.z()}, frame.scale);
      });
  py::class_<Geometry, std::shared_ptr<Geometry>>(module, "Geometry").doc() = "What a scene can hold.";
  py::class_<Triangles, std::shared_ptr<Triangles>>(module, "Triangles")
      .def(py::init([](const Contiguous<double>& vertices, const Contiguous<uint32_t>& faces,
                       const Contiguous<float>& uvs, const Contiguous<float>& normals, double crease_angle) {
        auto triangles = std::make_shared<Triangles>();
        copy_rows(vertices, triangles->vertices);
        copy_rows(faces, triangles->faces);
        copy_rows(uvs, triangles->uvs);
        copy_rows(normals, triangles->normals);
        triangles->crease_angle = crease_angle;
        return triangles;
      }))
      .def_property_readonly("vertices",
                             [](const py::object& self) { return view(self, &Triangles::vertices); })
      .def_property_readonly("faces", [](const py::object& self) { return view(self, &Triangles::faces); })
      .def_property_readonly("uvs", [](const py::object& self) { return view(self, &Triangles::uvs); })
      .def_property_readonly("normals",
                             [](const py::object& self) { return view(self, &Triangles::normals); })
      .def_readonly("crease_angle", &Triangles::crease_angle)
      .def("sample", &sample)
      .def("shading_normals", &shading_normals)
      .def("bounds", [](const Triangles& self) { return corners(self.bounds()); })
      .def("build", [](std::shared_ptr<Triangles> self) -> std::shared_ptr<Geometry> {
        const NativeWork work;
        return std::make_shared<mesh::Surface>(std::move(self));
      });
}

}  // namespace shadecast::bindings
