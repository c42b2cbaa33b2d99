#include "bindings/arrays.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <utility>

namespace shadecast::bindings {
namespace {

// Fewer, longer axes mean longer runs for Rows::read.
void merge_axes(std::vector<Rows::Axis>& axes) {
  size_t kept = 0;
  for (const Rows::Axis axis : axes) {
    if (axis.size == 1) continue;
    if (kept > 0 && axes[kept - 1].stride == axis.size * axis.stride) {
      axes[kept - 1] = {axes[kept - 1].size * axis.size, axis.stride};
    } else {
      axes[kept++] = axis;
    }
  }
  axes.resize(kept);
}

py::array with_components(py::array array, const char* name, int components) {
  if (components > 0 && (array.ndim() == 0 || array.shape(array.ndim() - 1) != components)) {
    throw py::value_error(std::string(name) + " must have shape (..., " + std::to_string(components) +
                          "), got " + shape_of(array));
  }
  return array;
}

Rows rows_of(const py::array& array, py::ssize_t leading) {
  Rows rows;
  rows.data = static_cast<const std::byte*>(array.data());
  rows.is_double = array.itemsize() == sizeof(double);
  if (leading < array.ndim()) rows.component_stride = array.strides(array.ndim() - 1);
  for (py::ssize_t axis = 0; axis < leading; ++axis) {
    rows.axes.push_back({array.shape(axis), array.strides(axis)});
  }
  return rows;
}

// The first byte of an array, and the one after its last.
std::pair<const char*, const char*> byte_range(const py::array& array) {
  const char* low = static_cast<const char*>(array.data());
  const char* high = low + array.itemsize();
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
    (array.strides(axis) < 0 ? low : high) += (array.shape(axis) - 1) * array.strides(axis);
  }
  return {low, high};
}

}  // namespace

std::string shape_of(const py::array& array) { return py::str(array.attr("shape")); }

py::array as_real_array(py::handle value, const char* name) {
  if (py::array_t<float>::check_(value) || py::array_t<double>::check_(value)) {
    return py::reinterpret_borrow<py::array>(value);
  }
  const py::array array = py::array::ensure(value);
  if (!array) throw py::value_error(std::string(name) + " must be a rectangular array of numbers");
  const char kind = array.dtype().kind();
  if (kind != 'f' && kind != 'i' && kind != 'u') {
    throw py::type_error(std::string(name) + " must hold real numbers, got " + Py_TYPE(value.ptr())->tp_name +
                         " of dtype " + std::string(py::str(array.dtype())));
  }
  if (kind == 'f' && array.itemsize() <= 4) return py::array_t<float>(array);
  return py::array_t<double>(array);
}

ArrayArgument::ArrayArgument(py::handle value, const char* argument_name, int components)
    : name(argument_name),
      array(with_components(as_real_array(value, name), name, components)),
      rows(rows_of(array, array.ndim() - (components > 0 ? 1 : 0))) {}

ArrayArgument::ArrayArgument(const char* argument_name, py::array checked, py::ssize_t leading)
    : name(argument_name), array(std::move(checked)), rows(rows_of(array, leading)) {}

Extents broadcast(std::initializer_list<ArrayArgument*> arguments) {
  return broadcast(std::span(arguments.begin(), arguments.size()));
}

Extents broadcast(std::span<ArrayArgument* const> arguments) {
  size_t rank = 0;
  for (const ArrayArgument* argument : arguments) rank = std::max(rank, argument->rows.axes.size());
  Extents shape(rank, 1);
  for (ArrayArgument* argument : arguments) {
    auto& axes = argument->rows.axes;
    axes.insert(axes.begin(), rank - axes.size(), {1, 0});
    for (size_t i = 0; i < rank; ++i) {
      if (shape[i] == 1) shape[i] = axes[i].size;
      if (axes[i].size == 1 || axes[i].size == shape[i]) continue;
      std::string message = "leading axes do not broadcast:";
      for (const ArrayArgument* each : arguments)
        message += std::string(" ") + each->name + shape_of(each->array);
      throw py::value_error(message);
    }
  }
  for (ArrayArgument* argument : arguments) {
    auto& axes = argument->rows.axes;
    for (size_t i = 0; i < rank; ++i) axes[i] = {shape[i], axes[i].size == 1 ? 0 : axes[i].stride};
    merge_axes(axes);
  }
  return shape;
}

int64_t element_count(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

py::array new_array(const py::dtype& dtype, Extents leading, int components) {
  if (components > 0) leading.push_back(components);
  return {dtype, leading};
}

py::array checked_out(py::handle out, const Extents& shape) {
  if (!py::isinstance<py::array>(out)) {
    throw py::type_error(std::string("out must be a NumPy array, got ") + Py_TYPE(out.ptr())->tp_name);
  }
  auto array = py::reinterpret_borrow<py::array>(out);
  if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim())) {
    py::list wanted;
    for (const py::ssize_t size : shape) wanted.append(size);
    throw py::value_error("out must have shape " + std::string(py::str(py::tuple(wanted))) + ", got " +
                          shape_of(array));
  }
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
    if (array.shape(axis) > 1 && array.strides(axis) == 0 && array.size() > 0) {
      throw py::value_error("out must have room for every element, got a broadcast array");
    }
  }
  if (!array.writeable()) throw py::value_error("out must be writable, got a read-only array");
  return array;
}

py::array safe_from(const py::array& out, const py::array& input) {
  const auto [out_low, out_high] = byte_range(out);
  const auto [low, high] = byte_range(input);
  if (high <= out_low || out_high <= low) return input;
  // Working in place is safe, because each row is read before it is written.
  const py::ssize_t rank = out.ndim();
  if (input.data() == out.data() && input.itemsize() == out.itemsize() && input.ndim() == rank &&
      std::equal(out.shape(), out.shape() + rank, input.shape()) &&
      std::equal(out.strides(), out.strides() + rank, input.strides())) {
    return input;
  }
  return input.attr("copy")();
}

}  // namespace shadecast::bindings
