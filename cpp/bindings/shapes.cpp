// What shapes need beyond their recipes: stored outlines and grids, materials and shader code.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstring>

#include "bindings/bindings.h"
#include "sdf/paint.h"
#include "sdf/shapes/grid.h"
#include "sdf/shapes/outline.h"

namespace shadecast::bindings {
namespace {

using namespace sdf;
using FloatArray = py::array_t<float, py::array::c_style | py::array::forcecast>;

FloatArray as_array(const std::vector<Segment>& segments) {
  return FloatArray({std::ssize(segments), py::ssize_t{4}},
                    segments.empty() ? nullptr : segments.front().data());
}

std::shared_ptr<Outline> make_outline(const FloatArray& given) {
  if (given.ndim() != 2 || given.shape(1) != 4) throw py::value_error("segments must have shape (n, 4)");
  std::vector<Segment> segments(given.shape(0));
  if (!segments.empty()) std::memcpy(segments.data(), given.data(), given.nbytes());
  const NativeWork work;
  return std::make_shared<Outline>(std::move(segments));
}

FloatArray mask_segments(const FloatArray& pixels, float threshold) {
  if (pixels.ndim() != 2) throw py::value_error("pixels must have shape (height, width)");
  std::vector<Segment> segments;
  {
    const NativeWork work;
    segments = trace_mask(pixels.data(), static_cast<int>(pixels.shape(1)), static_cast<int>(pixels.shape(0)),
                          threshold);
  }
  return as_array(segments);
}

std::shared_ptr<Grid> make_grid(const FloatArray& values, const std::array<double, 3>& size) {
  if (values.ndim() != 3 || values.size() > Grid::kMostSamples) {
    throw py::value_error("values must have three axes and at most 1,073,741,824 samples");
  }
  const auto count = [&](int axis) { return static_cast<int>(values.shape(axis)); };
  const NativeWork work;
  return std::make_shared<Grid>(
      Samples{{values.data(), values.data() + values.size()}, {count(0), count(1), count(2)}, size});
}

py::dict describe_grid(const Grid& grid) {
  const Samples& samples = grid.samples();
  return py::dict(py::arg("values") = FloatArray(samples.counts, samples.values.data()),
                  py::arg("size") = samples.size);
}

Paint blend(const Shape& shape, const std::array<Expr, 3>& point,
            std::unordered_map<int64_t, Paint> materials, Paint bare, size_t picked, bool local,
            const Parameters& parameters) {
  const NativeWork work;
  const Palette palette{std::move(materials), picked};
  const Node* node = shape.get();
  for (; local && node->placement(parameters); node = node->recipe().parts.front().get()) {
    const Recipe& recipe = node->recipe();
    if (recipe.kind == "material")
      bare = palette.materials.at(static_cast<int64_t>(recipe.arguments[0]->value));
  }
  return paint_at(*node, {point[0], point[1], point[2]}, palette, bare, parameters);
}

// The field over inputs 0 to 2, with its Lipschitz bound. For rays, input 3 is the tolerance.
std::pair<Expr, double> formula(const Shape& shape, const Parameters& parameters, bool for_rays) {
  const NativeWork work;
  const Lowered result = lower(*shape, {expr::make_input_point(), for_rays ? Expr::input(3) : 0,
                                        Eigen::Affine3d::Identity(), &parameters});
  return {result.value, result.lipschitz};
}

std::pair<std::string, std::string> shader(const Expr& result, bool hlsl, std::string prefix,
                                           std::vector<std::string> inputs,
                                           std::map<std::string, std::string> parameters) {
  const NativeWork work;
  const auto [helpers, body] = shader_source(result, hlsl ? expr::Language::kHlsl : expr::Language::kGlsl,
                                             {std::move(prefix), std::move(inputs), std::move(parameters)});
  return {helpers, body};
}

}  // namespace

void bind_shapes(py::module_ module) {
  py::class_<Outline, expr::Function, std::shared_ptr<Outline>>(module, "Outline", py::multiple_inheritance())
      .def(py::init(&make_outline), py::arg("segments"))
      .def("describe",
           [](const Outline& self) { return py::dict(py::arg("segments") = as_array(self.segments())); });
  py::class_<Grid, expr::Function, std::shared_ptr<Grid>>(module, "Grid")
      .def(py::init(&make_grid), py::arg("values"), py::arg("size"))
      .def("describe", &describe_grid);
  module.def("trace_mask", &mask_segments);
  module.def("blend", &blend);
  module.def("formula", &formula);
  module.def("shader", &shader);
}

}  // namespace shadecast::bindings
