#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "expr/algebra.h"
#include "expr/cells.h"
#include "expr/function.h"
#include "expr/interpreter.h"
#include "expr/listing.h"
#include "expr/noise.h"

namespace shadecast::bindings {
namespace {

using expr::Expr;

Expr operate(const std::string& name, const std::vector<Expr>& operands) {
  const expr::Op op = expr::operation_named(name);
  if (std::ssize(operands) != arity(op)) throw py::value_error("wrong number of operands for " + name);
  return make(op, operands.front(), operands[operands.size() / 2], operands.back());
}

// Rows of (name, values...), operands first, and the row of each root.
py::tuple describe(std::vector<Expr> roots) {
  const expr::Listing listing(std::move(roots));
  py::list rows;
  for (const auto& [node, operands] : listing.rows()) {
    py::list row;
    row.append(name(node->op));
    if (node->name) row.append(*node->name);
    if (node->callee) {
      const py::object function = py::cast(std::const_pointer_cast<expr::Function>(node->callee));
      row.append(py::type::of(function).attr("__name__"));
      row.append(function.attr("describe")());
    } else if (arity(node->op) == 0) {
      row.append(node->value);
    }
    for (int i = 0; i < arity(node->op); ++i) row.append(operands[i]);
    rows.append(py::tuple(row));
  }
  return py::make_tuple(rows, listing.root_rows());
}

// For the conformance tests: one arithmetic, with nothing around it. A register is a few columns of floats,
// so `inputs` is (batches, 3, columns, kBatch), and the result (batches, columns, kBatch).
template <class Register>
py::array run(const Expr& result, const expr::Parameters& parameters,
              const py::array_t<float, py::array::c_style>& inputs) {
  constexpr py::ssize_t kColumns = sizeof(Register) / (kBatch * sizeof(float));
  if (inputs.ndim() != 4 || inputs.shape(1) != 3 || inputs.shape(2) != kColumns || inputs.shape(3) != kBatch)
    throw py::value_error("inputs has the wrong shape");
  const expr::Program program(std::make_shared<expr::Tape>(result), parameters);
  expr::Machine<Register> machine(program);
  py::array_t<float> results({inputs.shape(0), kColumns, py::ssize_t{kBatch}});
  for (py::ssize_t batch = 0; batch < inputs.shape(0); ++batch) {
    std::memcpy(static_cast<void*>(machine.inputs()), inputs.data(batch), 3 * sizeof(Register));
    std::memcpy(results.mutable_data(batch), &machine.run(kBatch), sizeof(Register));
    compile_due_code();
  }
  return results;
}

expr::NoiseKind noise_kind(const std::string& name) {
  if (name != "value" && name != "gradient") throw py::value_error("kind must be 'value' or 'gradient'");
  return name == "value" ? expr::NoiseKind::kValue : expr::NoiseKind::kGradient;
}

void bind_noise(py::module_ module) {
  module.def("noise", [](const std::string& kind, const std::vector<Expr>& point, uint32_t seed, int octaves,
                         const Expr& lacunarity, const Expr& gain) {
    return expr::Noise{noise_kind(kind), seed, octaves, lacunarity, gain}.at(point);
  });
  module.def("noise_slope", [](const std::string& kind, int dimensions, int octaves, const Expr& lacunarity,
                               const Expr& gain) {
    return expr::Noise{noise_kind(kind), 0, octaves, lacunarity, gain}.lipschitz(dimensions);
  });
  module.def("lattice_hash",
             [](const std::vector<Expr>& cell, uint32_t seed) { return lattice_hash(cell, seed); });
}

}  // namespace

void bind_expr(py::module_ module) {
  // Pickles store a subclass's name, and the keyword arguments of its constructor that `describe` returns.
  using Callee = std::shared_ptr<expr::Function>;
  py::class_<expr::Function, Callee>(module, "Function")
      .def("__call__",
           [](Callee self, const std::vector<Expr>& arguments) { return call(std::move(self), arguments); });
  py::class_<Expr>(module, "Expr")
      .def(py::init<double>())
      .def_static("input", &Expr::input)
      .def_static("parameter", &Expr::parameter)
      .def_static("function", [](Callee callee) { return Expr::function(std::move(callee)); })
      .def_property_readonly("varying", [](const Expr& self) { return self->varying; })
      .def_property_readonly("parametric", [](const Expr& self) { return self->parametric; })
      .def("evaluate", &expr::evaluate)
      .def("substitute", [](const Expr& self, const std::vector<Expr>& replacements, int first) {
        return expr::Listing({self}).substitute(replacements, first)[0];
      });
  bind_noise(module);
  module.def("operate", &operate);
  module.def("describe", &describe);
  module.def("set_pruning", [](bool enabled) { expr::Cells::enabled = enabled; });
  module.def("run_values", &run<Column<float>>);
  module.def("run_duals", &run<expr::DualColumn>);
  module.def("run_intervals", &run<expr::IntervalColumn>);
}

}  // namespace shadecast::bindings
