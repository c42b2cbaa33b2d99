#include <pybind11/stl.h>

#include <optional>

#include "bindings/arrays.h"
#include "compute/map.h"
#include "expr/loop.h"

namespace shadecast::bindings {
namespace {

using compute::Gather;
using expr::Expr;
using expr::Loop;

constexpr double kWorkWorthReleasing = 1 << 16;

// A name for errors, an array that is float32 or float64, and how many of its axes lead.
using Operand = std::tuple<std::string, py::array, py::ssize_t>;

ArrayArgument argument_of(const Operand& operand) {
  const auto& [name, array, leading] = operand;
  if (leading < 0 || leading > array.ndim() || leading + 1 < array.ndim())
    throw py::value_error("a kernel is malformed");
  return {name.c_str(), as_real_array(array, name.c_str()), leading};
}

int components_of(const ArrayArgument& argument, const Operand& operand) {
  const py::ssize_t leading = std::get<2>(operand);
  return leading < argument.array.ndim() ? static_cast<int>(argument.array.shape(leading)) : 1;
}

template <class T>
bool is_packed(py::handle value) {
  return py::array_t<T, py::array::c_style>::check_(value);
}

class Kernel {
 public:
  Kernel(std::vector<Expr> results, int inputs)
      : tape_(std::make_shared<expr::Tape>(std::move(results), inputs)), work_(expr::work_of(*tape_)) {}

  // The caller has checked the shapes, and that nothing overlaps an output unsafely.
  void run(const std::vector<Operand>& inputs, const std::vector<std::pair<int64_t, int64_t>>& counters,
           const std::vector<Operand>& tables, const std::vector<Operand>& outputs,
           const expr::Parameters& parameters, bool precise) const {
    std::vector<ArrayArgument> arguments;
    std::vector<ArrayArgument*> streamed;
    arguments.reserve(inputs.size() + outputs.size() + tables.size());
    for (const auto* operands : {&inputs, &outputs}) {
      for (const Operand& operand : *operands)
        streamed.push_back(&arguments.emplace_back(argument_of(operand)));
    }
    compute::Mapping mapping{{}, {}, {}, {}, element_count(broadcast(streamed)), precise};
    auto next = arguments.begin();
    for (const auto [operands, streams] :
         {std::pair(&inputs, &mapping.inputs), std::pair(&outputs, &mapping.outputs)}) {
      for (const Operand& operand : *operands) {
        streams->push_back({std::move(next->rows), components_of(*next, operand)});
        ++next;
      }
    }
    for (const auto& [every, period] : counters) mapping.counters.push_back({every, period});
    for (const Operand& operand : tables) {
      const ArrayArgument& table = arguments.emplace_back(argument_of(operand));
      if (table.array.size() == 0)
        throw py::value_error(std::string(table.name) + " is empty, so nothing can be looked up in it");
      mapping.tables.push_back({table.rows, components_of(table, operand)});
    }
    launch(mapping, parameters);
  }

  // Arrays of one shape and dtype, one for each input, need none of the caller's checks. Those take longer
  // than 100,000 elements do. Gives a new array for each result, or None for any other arguments.
  py::object run_alike(const py::tuple& arrays, const expr::Parameters& parameters) const {
    if (arrays.empty() || arrays.size() != tape_->inputs) return py::none();
    const bool precise = py::array_t<double>::check_(arrays[0]);
    compute::Mapping mapping{{}, {}, {}, {}, 0, precise};
    const auto stream_of = [&](const py::array& array) {
      return compute::Stream{
          {static_cast<const std::byte*>(array.data()), precise, {{array.size(), array.itemsize()}}}, 1};
    };
    Extents shape;
    for (const py::handle each : arrays) {
      if (!(precise ? is_packed<double> : is_packed<float>)(each)) return py::none();
      const auto array = py::reinterpret_borrow<py::array>(each);
      const std::span extents(array.shape(), array.ndim());
      if (shape.empty()) shape.assign(extents.begin(), extents.end());
      if (extents.empty() || !std::ranges::equal(extents, shape)) return py::none();
      mapping.inputs.push_back(stream_of(array));
    }
    py::tuple results(tape_->outputs.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const py::array result = new_array(arrays[0].cast<py::array>().dtype(), shape);
      mapping.outputs.push_back(stream_of(result));
      results[i] = result;
    }
    mapping.count = element_count(shape);
    launch(mapping, parameters);
    return results;
  }

  std::shared_ptr<expr::Tape> get_tape() const { return tape_; }

  std::vector<std::string> parameter_names() const {
    std::vector<std::string> names;
    for (const auto& row : tape_->uniforms.rows()) {
      if (row.node->name) names.push_back(*row.node->name);
    }
    return names;
  }

 private:
  void launch(const compute::Mapping& mapping, const expr::Parameters& parameters) const {
    std::optional<NativeWork> work;
    if (work_ * static_cast<double>(mapping.count) >= kWorkWorthReleasing) work.emplace();
    compute::map(tape_, parameters, mapping);
  }

  std::shared_ptr<expr::Tape> tape_;
  double work_;
};

}  // namespace

void bind_compute(py::module_ module) {
  py::class_<Loop, expr::Function, std::shared_ptr<Loop>>(module, "Loop")
      .def(py::init<int, std::vector<Expr>, int>(), py::arg("count"), py::arg("body"), py::arg("arguments"))
      .def("describe", [](const Loop& self) {
        const py::object body =
            py::module_::import("shadecast._core").attr("expr").attr("describe")(self.body);
        return py::dict(py::arg("count") = self.count, py::arg("body") = body,
                        py::arg("arguments") = self.inputs);
      });
  py::class_<Gather, expr::Function, std::shared_ptr<Gather>>(module, "Gather")
      .def(py::init<int, int, int>(), py::arg("number"), py::arg("axes"), py::arg("channels"))
      .def("describe", [](const Gather& self) {
        return py::dict(py::arg("number") = self.number, py::arg("axes") = self.inputs,
                        py::arg("channels") = self.outputs);
      });
  const py::class_<expr::Tape, std::shared_ptr<expr::Tape>> tape_class(module, "Tape");
  py::class_<Kernel>(module, "Kernel")
      .def_property_readonly("tape", &Kernel::get_tape)
      .def(py::init<std::vector<Expr>, int>())
      .def("run", &Kernel::run)
      .def("run_alike", &Kernel::run_alike)
      .def("parameter_names", &Kernel::parameter_names);
  module.def("loop", &expr::loop);
  module.def("substitute", [](std::vector<Expr> roots, const std::vector<Expr>& replacements, int first) {
    return expr::Listing(std::move(roots)).substitute(replacements, first);
  });
  module.def("real_array", [](py::handle value, const char* name) { return as_real_array(value, name); });
  module.def("checked_out", &checked_out);
  module.def("safe_from", &safe_from);
}

}  // namespace shadecast::bindings
