#include "light/light.h"

#include <pybind11/stl.h>

#include "bindings/arrays.h"
#include "bindings/geometry.h"
#include "light/pieces.h"
#include "light/shadow_map_lookup.h"
#include "light/shadow_map_render.h"
#include "scene/scene.h"

namespace shadecast::bindings {
namespace {

using Triple = std::array<double, 3>;
using FloatTriple = std::array<float, 3>;
using MatrixRows = std::array<std::array<float, 4>, 3>;

// `depths` owns the packed float32 texels at `address`, on the host or on a device.
std::shared_ptr<ShadowMap> make_map(py::object depths, uintptr_t address, const std::vector<int64_t>& shape,
                                    const Triple& origin, bool perspective,
                                    const std::vector<ShadowSlice>& slices, float fade_start, float fade_end,
                                    ShadowFilter filter, bool biased, bool partial) {
  if (shape.size() != 3 || shape[0] != std::ssize(slices) || slices.empty() || slices.size() > 6 ||
      shape[1] != shape[2] || shape[1] <= 2 * kGuardTexels || shape[0] * shape[1] * shape[2] > INT32_MAX) {
    throw py::value_error("depth must hold a square image for each slice, got shape " +
                          py::str(depths.attr("shape")).cast<std::string>());
  }
  auto* map = new ShadowMap{std::bit_cast<const float*>(address),
                            static_cast<int>(shape[1]),
                            origin,
                            perspective,
                            static_cast<int>(slices.size()),
                            {},
                            fade_start,
                            fade_end,
                            filter,
                            biased,
                            partial};
  std::ranges::copy(slices, map->slices.begin());
  return {map, [owner = depths.release()](const ShadowMap* done) {
            delete done;
            const py::gil_scoped_acquire gil;
            owner.dec_ref();
          }};
}

py::array sample_array(const ShadowMap& map, py::handle point_values, py::handle normal_values,
                       ShadowFilter filter, float strength) {
  ArrayArgument points(point_values, "points", 3);
  std::optional<ArrayArgument> normals;
  if (!normal_values.is_none()) normals.emplace(normal_values, "normals", 3);
  const Extents shape = normals ? broadcast({&points, &*normals}) : broadcast({&points});
  py::array results = new_array(points.array.dtype(), shape);
  void* data = results.mutable_data();
  const NativeWork work;
  sample(map, points.rows, normals ? &normals->rows : nullptr, element_count(shape), filter, strength, data);
  return results;
}

py::array slices_of_array(const ShadowMap& map, py::handle point_values) {
  ArrayArgument points(point_values, "points", 3);
  const Extents shape = broadcast({&points});
  py::array results = new_array(py::dtype::of<int32_t>(), shape);
  auto* data = static_cast<int32_t*>(results.mutable_data());
  const NativeWork work;
  find_slices(map, points.rows, element_count(shape), data);
  return results;
}

// The box around the casters' bounded parts along three axes, and whether they have no other parts.
std::pair<py::array, bool> caster_bounds(const Scene& scene, uint32_t layers,
                                         const std::array<double, 9>& axes) {
  const Eigen::Affine3d rotation(Eigen::Matrix3d(axes.data()).transpose());
  Box box;
  bool bounded = true;
  for (const Object& object : scene.objects()) {
    if (!object.casts_shadows_in(layers) || object.bounds.isEmpty()) continue;
    if (!object.focus.isEmpty()) box.extend(transformed(rotation, object.focus));
    bounded &= is_finite(object.bounds);
  }
  return {corners(box), bounded};
}

using Image = py::array_t<float, py::array::c_style>;

float* texels_of(Image& image, const PixelRays& view) {
  if (image.size() != int64_t{view.width} * view.height)
    throw std::logic_error("the image must fit the view");
  return image.mutable_data();
}

void depths_into(const Casters& casters, const PixelRays& view, const DepthSettings& settings, Image image) {
  float* texels = texels_of(image, view);
  const NativeWork work;
  cast_depths(casters, view, settings, texels);
}

void floor_into(const Casters& casters, const Light& light, const PixelRays& floor, Image image) {
  float* texels = texels_of(image, floor);
  const NativeWork work;
  cast_onto_floor(casters, light, floor, texels);
}

// The numbers that `find` gives for an array of faces, end to end.
template <auto kFind>
py::array of_faces(const py::array_t<uint32_t, py::array::c_style>& faces) {
  const auto found = [&, indices = std::span(faces.data(), faces.size())] {
    const NativeWork work;
    return kFind({reinterpret_cast<const std::array<uint32_t, 3>*>(indices.data()), indices.size() / 3},
                 indices.empty() ? 0 : size_t{std::ranges::max(indices)} + 1);
  }();
  return py::array_t<uint32_t>(std::span(found).size_bytes() / sizeof(uint32_t),
                               reinterpret_cast<const uint32_t*>(found.data()));
}

}  // namespace

void bind_light(py::module_ module) {
  module.attr("GUARD_TEXELS") = kGuardTexels;
  module.def("caster_bounds", &caster_bounds);
  module.def("cast_depths", &depths_into);
  module.def("cast_onto_floor", &floor_into);
  module.def("outline", &of_faces<find_outline>);
  module.def("pieces", &of_faces<find_pieces>);
  py::class_<Casters, std::shared_ptr<Casters>>(module, "Casters")
      .def(py::init<const Scene&, int>(), py::keep_alive<1, 2>());
  py::class_<CasterBias>(module, "CasterBias").def(py::init<double, double, double>());
  py::class_<DepthSettings>(module, "DepthSettings")
      .def(py::init<uint32_t, std::optional<double>, std::optional<CasterBias>, bool>());
  py::class_<ShadowFilter>(module, "ShadowFilter").def(py::init<float, bool>());
  py::class_<ShadowSlice>(module, "ShadowSlice")
      .def(py::init([](const MatrixRows& rows, float focal, const FloatTriple& centre, float radius) {
        return ShadowSlice{rows, focal, centre, radius};
      }));
  py::class_<ShadowMap, std::shared_ptr<ShadowMap>>(module, "ShadowMap")
      .def(py::init(&make_map))
      .def("sample", &sample_array)
      .def("slices", &slices_of_array);
  py::class_<SpotCone>(module, "SpotCone").def(py::init<FloatTriple, float, float>());
  py::class_<Shadows>(module, "Shadows").def(py::init<float, uint32_t, float, int>());
  py::class_<Light>(module, "Light")
      .def(py::init([](const Triple& vector, bool positional, const FloatTriple& color, double range,
                       const SpotCone& cone, uint32_t layers, const Shadows& shadows,
                       std::shared_ptr<ShadowMap> shadow_map) {
        return Light{{vector, positional, color, static_cast<float>(1 / range), cone, layers, shadows},
                     std::move(shadow_map)};
      }));
  py::class_<AmbientOcclusion>(module, "AmbientOcclusion").def(py::init<float, int, float, uint32_t>());
}

}  // namespace shadecast::bindings
