#include "scene/scene.h"

#include <pybind11/stl.h>

#include "bindings/geometry.h"
#include "bindings/queries.h"

namespace shadecast::bindings {
namespace {

using Objects = std::vector<std::shared_ptr<Object>>;

std::shared_ptr<Object> make_object(std::shared_ptr<Geometry> geometry,
                                    const std::array<double, 16>& row_major, int32_t id, uint32_t layers,
                                    bool cast_shadows) {
  const Eigen::Affine3d matrix(Eigen::Matrix4d(row_major.data()).transpose());
  return std::make_shared<Object>(std::move(geometry), matrix, id, layers, cast_shadows);
}

}  // namespace

void bind_scene(py::module_ module) {
  py::class_<Object, std::shared_ptr<Object>>(module, "Object").def(py::init(&make_object));
  py::class_<Scene, std::shared_ptr<Scene>>(module, "Scene")
      .def(py::init([](const Objects& objects) {
        return std::make_shared<Scene>(Scene::Objects(objects.begin(), objects.end()));
      }))
      .def("moved",
           [](const Scene& self, const Objects& moved) {
             return std::make_shared<Scene>(self, Scene::Objects(moved.begin(), moved.end()));
           })
      .def("focus", [](const Scene& self) { return corners(self.focus()); });
  bind_queries(module);
}

}  // namespace shadecast::bindings
