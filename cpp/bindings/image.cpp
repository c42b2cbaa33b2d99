#include <optional>
#include <string>

#include "bindings/arrays.h"
#include "image/color.h"

namespace shadecast::bindings {
namespace {

using image::Element;
using image::Transfer;

constexpr int64_t kPixelsWorthReleasing = 4096;

Element element_of(const py::array& array, const char* name) {
  if (py::array_t<float>::check_(array)) return Element::kFloat;
  if (py::array_t<double>::check_(array)) return Element::kDouble;
  if (py::array_t<uint8_t>::check_(array)) return Element::kByte;
  throw py::type_error(std::string(name) + " must be uint8, float32 or float64, got " +
                       std::string(py::str(array.dtype())));
}

// The caller picks one of the conversions that image/color.h lists. `out` is None or an array of `dtype`.
template <Transfer kTransfer>
py::array convert(const py::array& colors, const py::dtype& dtype, bool alpha, py::handle out) {
  const Extents shape(colors.shape(), colors.shape() + colors.ndim());
  py::array result = out.is_none() ? py::array(dtype, shape) : checked_out(out, shape);
  if (!result.dtype().equal(dtype)) {
    throw py::type_error("out must be " + std::string(py::str(dtype)) + ", got " +
                         std::string(py::str(result.dtype())));
  }
  const bool has_channels = !shape.empty() && shape.back() >= 2 && shape.back() <= 4;
  const int channels = has_channels ? shape.back() : 1;
  if (alpha && channels % 2 != 0) {
    throw py::value_error("colours with alpha must have shape (..., 2) or (..., 4), got " + shape_of(colors));
  }
  const image::ColorConversion conversion{element_of(colors, "colors"), element_of(result, "dtype"),
                                          kTransfer, channels, alpha};
  const py::ssize_t leading = colors.ndim() - (has_channels ? 1 : 0);
  ArrayArgument source("colors", safe_from(result, colors), leading), destination("out", result, leading);
  const int64_t pixels = element_count(broadcast({&source, &destination}));

  std::optional<NativeWork> work;
  if (pixels >= kPixelsWorthReleasing) work.emplace();
  image::convert_colors(conversion, source.rows, destination.rows, pixels);
  work.reset();
  return result;
}

}  // namespace

void bind_image(py::module_ module) {
  module.def("rescale", &convert<Transfer::kNone>);
  module.def("to_srgb", &convert<Transfer::kToSrgb>);
  module.def("to_linear", &convert<Transfer::kToLinear>);
}

}  // namespace shadecast::bindings
