// The one place where users' array-likes become something the core can read.
#pragma once

#include <pybind11/numpy.h>

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "base/rows.h"
#include "bindings/bindings.h"

namespace shadecast::bindings {

using Extents = std::vector<py::ssize_t>;

// `value` itself if it is a float32 or float64 array, and otherwise a copy that is.
py::array as_real_array(py::handle value, const char* name);

std::string shape_of(const py::array& array);

// An argument of shape (..., components), or of any shape if `components` is 0. float32 and float64 arrays
// are read in place; other real numbers become float64. Anything else raises, naming the argument.
struct ArrayArgument {
  ArrayArgument(py::handle value, const char* argument_name, int components);

  // An array that is already checked, whose rows are whatever lies behind its first `leading` axes.
  ArrayArgument(const char* argument_name, py::array checked, py::ssize_t leading);

  const char* name;
  py::array array;
  Rows rows;
};

// Broadcasts the leading axes of the arguments against each other, and returns their common shape.
Extents broadcast(std::initializer_list<ArrayArgument*> arguments);
Extents broadcast(std::span<ArrayArgument* const> arguments);

int64_t element_count(const Extents& shape);

// A new C-ordered array of shape (*leading, components), or `leading` if `components` is 0.
py::array new_array(const py::dtype& dtype, Extents leading, int components = 0);

// The caller's `out`, once it is known to be a writable array of this shape.
py::array checked_out(py::handle out, const Extents& shape);

// `input`, or a copy of it if writing to `out` could change elements that are still to be read.
py::array safe_from(const py::array& out, const py::array& input);

}  // namespace shadecast::bindings
