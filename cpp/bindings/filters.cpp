#include "image/filters.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "image/outline.h"

namespace shadecast::bindings {
namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style>;

// Python checks the users' arguments. These checks only keep memory safe.
void require(bool condition) {
  if (!condition) throw py::value_error("an image has the wrong shape, layout or dtype");
}

image::Pixels pixels_of(const py::array& array) {
  require(array.ndim() == 3 && array.size() > 0 && array.shape(2) <= 4);
  image::Pixels pixels{{},
                       static_cast<int>(array.shape(1)),
                       static_cast<int>(array.shape(0)),
                       static_cast<int>(array.shape(2))};
  const auto take = [&]<class T>(T) {
    if (Array<T>::check_(array)) pixels.data = static_cast<const T*>(array.data());
    return Array<T>::check_(array);
  };
  require(take(uint8_t{}) || take(uint16_t{}) || take(float{}) || take(double{}));
  return pixels;
}

template <class T>
py::array normal_map(const py::array& heights, bool wrap, double x_gain, double y_gain) {
  const image::Pixels pixels = pixels_of(heights);
  Array<T> result({pixels.height, pixels.width, 3});
  T* out = result.mutable_data();
  {
    const NativeWork work;
    image::normal_map(pixels, wrap, x_gain, y_gain, out);
  }
  return result;
}

py::array sobel(const py::array& picture, int reach, bool wrap, bool squared) {
  const image::Pixels pixels = pixels_of(picture);
  Array<float> result({pixels.height, pixels.width});
  float* out = result.mutable_data();
  {
    const NativeWork work;
    image::sobel(pixels, {reach, wrap}, squared, out);
  }
  return result;
}

template <class T>
const T* data_of(const std::optional<Array<T>>& array, int64_t size) {
  require(!array || array->size() == size);
  return array ? array->data() : nullptr;
}

py::array edges(int width, int height, const std::optional<Array<float>>& normal,
                const std::optional<Array<float>>& depth, const std::optional<Array<int32_t>>& ids,
                float normal_threshold, float depth_threshold, int reach) {
  Array<bool> result({height, width});
  const int64_t size = result.size();
  const image::EdgeSources sources{width,
                                   height,
                                   data_of(normal, 3 * size),
                                   data_of(depth, size),
                                   data_of(ids, size),
                                   normal_threshold,
                                   depth_threshold};
  bool* out = result.mutable_data();
  {
    const NativeWork work;
    image::edges(sources, reach, out);
  }
  return result;
}

py::array outline(const Array<int32_t>& ids, const Array<float>& depth,
                  std::optional<std::vector<int32_t>> chosen, float pixels) {
  require(ids.ndim() == 2 && depth.size() == ids.size());
  Array<float> result({ids.shape(0), ids.shape(1)});
  const image::Objects objects{static_cast<int>(ids.shape(1)), static_cast<int>(ids.shape(0)), ids.data(),
                               depth.data(), std::move(chosen)};
  float* out = result.mutable_data();
  {
    const NativeWork work;
    image::outline(objects, pixels, out);
  }
  return result;
}

}  // namespace

void bind_filters(py::module_ module) {
  module.def("normal_map_uint8", &normal_map<uint8_t>);
  module.def("normal_map_uint16", &normal_map<uint16_t>);
  module.def("normal_map_float32", &normal_map<float>);
  module.def("sobel", &sobel);
  module.def("edges", &edges);
  module.def("outline", &outline);
}

}  // namespace shadecast::bindings
