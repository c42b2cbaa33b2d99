#include "render/render.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "scene/scene.h"

namespace shadecast::bindings {
namespace {

struct Finish {
  std::shared_ptr<const expr::Tape> tape;
};

// Returns the number of programs and of batches, and the seconds of each phase, if the settings ask for them.
py::object render_into(const Scene& scene, const Look& look, const PixelRays& camera,
                       const RenderSettings& settings, const py::dict& arrays) {
  if (look.programs ? look.programs->palette->outfit_of_object.size() != scene.objects().size()
                    : arrays.contains("color"))
    throw std::logic_error("every object needs a material");
  std::vector<py::object> held;  // another thread may change the dict while we work
  const auto find = [&]<class T>(T*& data, const char* name, int64_t channels) {
    if (!arrays.contains(name)) return;
    using Image = py::array_t<T, py::array::c_style>;
    held.push_back(arrays[name]);
    auto image = py::reinterpret_borrow<Image>(held.back());
    if (!Image::check_(image) || !image.writeable() ||
        image.size() != channels * camera.width * camera.height) {
      throw py::value_error(std::string("out.") + name + " must be a writeable array as render made it");
    }
    data = image.mutable_data();
  };
  Images images{};
  find(images.color, "color", 4);
  find(images.depth, "depth", 1);
  find(images.distance, "distance", 1);
  find(images.normal, "normal", 3);
  find(images.uv, "uv", 2);
  find(images.ambient_occlusion, "ambient_occlusion", 1);
  find(images.position, "position", 3);
  find(images.object_id, "object_id", 1);
  find(images.primitive_id, "primitive_id", 1);
  find(images.steps, "steps", 1);
  find(images.exhausted, "exhausted", 1);
  const Profile profile = [&] {
    const NativeWork work;
    return render(scene, look, camera, settings, images);
  }();
  if (!settings.profiled) return py::none();
  py::dict seconds;
  for (size_t phase = 0; phase < kPhaseNames.size(); ++phase)
    seconds[kPhaseNames[phase]] = profile.seconds[phase];
  return py::make_tuple(profile.groups.size(), profile.batches, seconds);
}

}  // namespace

void bind_render(py::module_ module) {
  py::class_<RenderSettings>(module, "Settings")
      .def(py::init<int, std::optional<double>, int, AmbientOcclusion, bool, bool>());
  py::class_<Finish>(module, "Finish").def(py::init([](std::vector<expr::Expr> rgb) {
    return Finish{std::make_shared<expr::Tape>(std::move(rgb), 3)};
  }));
  py::class_<Look>(module, "Look")
      .def(py::init([](std::shared_ptr<Programs> programs, std::shared_ptr<Casters> casters,
                       std::vector<Light> lights, std::array<float, 4> background, const Finish* finish,
                       const expr::Parameters& parameters) {
        Look look{std::move(programs), std::move(casters), std::move(lights), background, std::nullopt};
        if (finish != nullptr) look.finish.emplace(finish->tape, parameters);
        return look;
      }));
  module.def("render", &render_into);
}

}  // namespace shadecast::bindings
