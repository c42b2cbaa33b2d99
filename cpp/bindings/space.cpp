#include <pybind11/stl.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bindings/arrays.h"
#include "space/kernel.h"
#include "space/pixel_rays.h"

namespace shadecast::bindings {
namespace {

using space::Shape;

// Giving up the GIL for a few rows would cost more than they do, and far more if another thread takes it.
constexpr int64_t kRowsWorthReleasing = 1024;

std::string describe(Shape shape) {
  if (shape.rows == 0) return "(..., " + std::to_string(shape.columns) + ")";
  if (shape.rows == 3 && shape.columns == 3) return "(..., 4, 4) or (..., 3, 3)";
  return "(..., " + std::to_string(shape.rows) + ", " + std::to_string(shape.columns) + ")";
}

// A 4 x 4 matrix may stand in for its 3 x 3 block.
bool has_trailing(const py::array& array, Shape shape) {
  if (array.ndim() < shape.rank()) return false;
  if (shape.rank() == 0) return true;
  const py::ssize_t* end = array.shape() + array.ndim();
  if (shape.rank() == 1) return end[-1] == shape.columns;
  return (end[-2] == shape.rows && end[-1] == shape.columns) ||
         (shape.rows == 3 && shape.columns == 3 && end[-2] == 4 && end[-1] == 4);
}

// A kernel as a Python function. It takes the inputs and then `out`, which may be None.
class ArrayFunction {
 public:
  ArrayFunction(std::string_view kernel, std::vector<std::string> names)
      : handle_(kernel), names_(std::move(names)) {
    if (names_.size() != handle_.get().inputs.size()) throw py::value_error("one name per input is needed");
    for (std::string& name : names_) {
      decides_type_.push_back(std::cmp_greater_equal(decides_type_.size(), handle_.get().settings) &&
                              name[0] != '_');
      if (name[0] == '_') name.erase(0, 1);
    }
  }

  py::object operator()(const py::args& values) const {
    const space::Kernel& kernel = handle_.get();
    const size_t inputs = kernel.inputs.size(), total = inputs + kernel.outputs.size();
    if (values.size() != inputs + 1) throw py::type_error("expected every input and then out");
    const py::handle out = values[inputs];

    std::vector<ArrayArgument> arguments;
    std::vector<ArrayArgument*> pointers;
    arguments.reserve(total);
    pointers.reserve(total);
    const auto add = [&](const char* name, py::array array, Shape shape) {
      const py::ssize_t leading = array.ndim() - shape.rank();
      pointers.push_back(&arguments.emplace_back(name, std::move(array), leading));
    };

    // The data decide the result's type, not the settings. Among them, arrays overrule lists and numbers.
    bool any_float = false, any_double = false;
    for (size_t i = 0; i < inputs; ++i) {
      const char* name = names_[i].c_str();
      const py::handle value = values[i];
      py::array array = as_real_array(value, name);
      if (!has_trailing(array, kernel.inputs[i])) {
        throw py::value_error(names_[i] + " must have shape " + describe(kernel.inputs[i]) + ", got " +
                              shape_of(array));
      }
      if (decides_type_[i]) {
        any_float |= array.itemsize() == sizeof(float);
        any_double |= array.itemsize() == sizeof(double) && py::isinstance<py::array>(value);
      }
      if (!out.is_none() && py::isinstance<py::array>(out)) {
        array = safe_from(py::reinterpret_borrow<py::array>(out), array);
      }
      add(name, std::move(array), kernel.inputs[i]);
    }

    const Extents leading = broadcast(pointers);
    const py::dtype dtype = any_float && !any_double ? py::dtype::of<float>() : py::dtype::of<double>();
    for (const Shape shape : kernel.outputs) {
      Extents extents;
      extents.reserve(leading.size() + 2);
      extents.assign(leading.begin(), leading.end());
      if (shape.rows > 0) extents.push_back(shape.rows);
      if (shape.columns > 0) extents.push_back(shape.columns);
      add("out", out.is_none() ? py::array(dtype, std::move(extents)) : real_out(out, extents), shape);
    }
    if (leading.size() > 1) broadcast(std::span(pointers).subspan(inputs));  // merges their axes

    run(kernel, arguments, element_count(leading));
    if (kernel.outputs.size() == 1) return result(arguments.back().array, out);
    py::tuple results(kernel.outputs.size());
    for (size_t i = inputs; i < total; ++i) results[i - inputs] = result(arguments[i].array, out);
    return results;
  }

 private:
  static py::array real_out(py::handle out, const Extents& shape) {
    py::array array = checked_out(out, shape);
    if (py::array_t<float>::check_(array) || py::array_t<double>::check_(array)) return array;
    throw py::type_error("out must be float32 or float64, got " + std::string(py::str(array.dtype())));
  }

  // A single number is returned as a NumPy scalar, as a ufunc would.
  static py::object result(const py::array& array, py::handle out) {
    if (array.ndim() > 0 || !out.is_none()) return array;
    return array[py::tuple()];
  }

  static void run(const space::Kernel& kernel, const std::vector<ArrayArgument>& arguments, int64_t count) {
    std::vector<space::Operand> operands;
    operands.reserve(arguments.size());
    for (const ArrayArgument& argument : arguments) {
      const py::ssize_t rank = argument.array.ndim();
      operands.push_back({&argument.rows, rank >= 2 ? argument.array.strides(rank - 2) : 0});
    }
    try {
      std::optional<NativeWork> work;
      if (count >= kRowsWorthReleasing) work.emplace();
      space::run_kernel(kernel, operands, count);
    } catch (const space::BadRow& bad) {
      const ArrayArgument& argument = arguments[bad.input];
      const py::array& array = argument.array;
      const py::ssize_t leading = array.ndim() - kernel.inputs[bad.input].rank();
      const py::array culprit(array.dtype(), Extents(array.shape() + leading, array.shape() + array.ndim()),
                              Extents(array.strides() + leading, array.strides() + array.ndim()),
                              argument.rows.row(bad.row), array);
      throw py::value_error(std::string(argument.name) + " must " + bad.requirement + ", got " +
                            std::string(py::str(culprit.attr("tolist")())) +
                            (leading > 0 ? " at flat index " + std::to_string(bad.row) : ""));
    }
  }

  space::KernelHandle handle_;
  std::vector<std::string> names_;
  std::vector<bool> decides_type_;
};

}  // namespace

void bind_space(py::module_ module) {
  using Triple = std::array<std::array<double, 3>, 3>;
  py::class_<PixelRays>(module, "PixelRays")
      .def(py::init([](const Triple& o, const Triple& d, int width, int height, double near, double far) {
        return PixelRays{{o[0], o[1], o[2]}, {d[0], d[1], d[2]}, width, height, near, far};
      }));

  module.def("kernel", [](std::string_view name, const py::args& names) {
    return py::cpp_function(ArrayFunction(name, names.cast<std::vector<std::string>>()));
  });
}

}  // namespace shadecast::bindings
