// Conversions that the bindings of fields, meshes and scenes share.
#pragma once

#include <pybind11/numpy.h>

#include "base/geometry.h"

namespace shadecast::bindings {

// The lower and upper corner as a (2, 3) array. An empty box runs from infinity down to minus infinity.
inline pybind11::array_t<double> corners(const Box& box) {
  pybind11::array_t<double> result({2, 3});
  for (int axis = 0; axis < 3; ++axis) {
    result.mutable_at(0, axis) = box.isEmpty() ? kInfinity : box.min()[axis];
    result.mutable_at(1, axis) = box.isEmpty() ? -kInfinity : box.max()[axis];
  }
  return result;
}

}  // namespace shadecast::bindings
