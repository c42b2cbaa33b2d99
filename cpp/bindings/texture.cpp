#include "texture/texture.h"

#include <pybind11/stl.h>

#include "bindings/arrays.h"
#include "expr/passes/autodiff.h"
#include "expr/passes/function_tangent.h"

namespace shadecast::bindings {
namespace {

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

std::shared_ptr<Texture> make_texture(const py::array& pixels, int filter, std::array<int, 2> wrap,
                                      bool by_alpha, bool srgb) {
  const bool bytes = Contiguous<uint8_t>::check_(pixels), floats = Contiguous<float>::check_(pixels);
  if (!(bytes || floats || Contiguous<uint16_t>::check_(pixels)) || pixels.ndim() != 3 ||
      pixels.size() == 0 || pixels.size() > 1 << 30 || std::max(pixels.shape(0), pixels.shape(1)) > 1 << 16 ||
      pixels.shape(2) > 4 || (by_alpha && pixels.shape(2) != 4)) {
    throw py::value_error("pixels are not laid out as a texture needs");
  }
  Texels texels{static_cast<int>(pixels.shape(1)),
                static_cast<int>(pixels.shape(0)),
                static_cast<int>(pixels.shape(2)),
                {}};
  const void* data = pixels.data();
  const size_t size = pixels.size();
  const NativeWork work;
  const auto copy = [&]<class T>(const T* values) { texels.values = std::vector<T>(values, values + size); };
  if (bytes) {
    texels.values = widened({static_cast<const uint8_t*>(data), size}, texels.channels, srgb);
  } else {
    floats ? copy(static_cast<const float*>(data)) : copy(static_cast<const uint16_t*>(data));
  }
  return std::make_shared<Texture>(std::move(texels),
                                   Sampler{Filter{filter}, {Wrap{wrap[0]}, Wrap{wrap[1]}}, by_alpha});
}

py::dict describe(const Texture& texture) {
  using py::literals::operator""_a;
  const Texels& texels = texture.texels;
  const Sampler& sampler = texture.sampler;
  const py::array pixels = std::visit(
      [&](const auto& values) {
        return py::array(Extents{texels.height, texels.width, texels.channels}, values.data());
      },
      texels.values);
  return py::dict(
      "pixels"_a = pixels, "filter"_a = static_cast<int>(sampler.filter), "by_alpha"_a = sampler.by_alpha,
      "wrap"_a = py::make_tuple(static_cast<int>(sampler.wrap[0]), static_cast<int>(sampler.wrap[1])));
}

py::array sample(const Texture& texture, py::handle uv_values, py::handle level_values) {
  ArrayArgument uv(uv_values, "uv", 2), level(level_values, "level", 0);
  const Extents shape = broadcast({&uv, &level});
  py::array result = new_array(py::dtype::of<float>(), shape, texture.outputs);
  auto* data = static_cast<float*>(result.mutable_data());
  const NativeWork work;
  parallel_for(element_count(shape), int64_t{16} * kBatch, [&](int64_t begin, int64_t end) {
    Column3<float> in;
    std::array<Column<float>, Texture::kMost> out;
    for (int64_t first = begin; first < end; first += kBatch) {
      const int count = static_cast<int>(std::min<int64_t>(kBatch, end - first));
      uv.rows.read(first, count, in.data(), 2);
      level.rows.read(first, count, &in[2], 1);
      texture.sample(in.data(), out.data(), nullptr, count);
      for (int channel = 0; channel < texture.outputs; ++channel) {
        for (int i = 0; i < count; ++i) data[(first + i) * texture.outputs + channel] = out[channel][i];
      }
    }
  });
  return result;
}

}  // namespace

void bind_texture(py::module_ module) {
  using expr::FunctionTangent;
  using expr::ScreenDerivative;
  py::class_<Texture, expr::Function, std::shared_ptr<Texture>>(module, "Texture")
      .def(py::init(&make_texture), py::arg("pixels"), py::arg("filter"), py::arg("wrap"),
           py::arg("by_alpha"), py::arg("srgb") = false)
      .def("describe", &describe)
      .def("sample", &sample);
  py::class_<ScreenDerivative, expr::Function, std::shared_ptr<ScreenDerivative>>(module, "ScreenDerivative")
      .def(py::init<int>(), py::arg("axis"))
      .def("describe", [](const ScreenDerivative& self) { return py::dict(py::arg("axis") = self.axis); });
  // As for a Loop, `body` is what pickles store: here, the node of the function.
  py::class_<FunctionTangent, expr::Function, std::shared_ptr<FunctionTangent>>(module, "FunctionTangent")
      .def(py::init([](const std::array<expr::Expr, 1>& body) {
             if (!body[0]->callee) throw py::value_error("body must hold one function node");
             return std::make_shared<FunctionTangent>(body[0]->callee);
           }),
           py::arg("body"))
      .def("describe", [](const FunctionTangent& self) {
        const py::object describe_graph =
            py::module_::import("shadecast._core").attr("expr").attr("describe");
        return py::dict(py::arg("body") = describe_graph(std::vector{expr::Expr::function(self.function)}));
      });
  module.def("resolve_derivatives", [](std::vector<expr::Expr> roots, const std::vector<expr::Seed>& seeds) {
    return resolve_derivatives(std::move(roots), seeds);
  });
}

}  // namespace shadecast::bindings
