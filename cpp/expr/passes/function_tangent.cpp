#include "expr/passes/function_tangent.h"

#include <algorithm>
#include <stdexcept>

#include "base/scratch.h"

namespace shadecast::expr {
namespace {

[[noreturn]] void throw_outside_shader() {
  throw std::invalid_argument("a screen derivative was used outside a material or a full-screen shader");
}

}  // namespace

FunctionTangent::FunctionTangent(std::shared_ptr<const Function> differentiated)
    : Function(3 * differentiated->inputs, 2 * differentiated->outputs),
      function(std::move(differentiated)) {}

void FunctionTangent::run(const Column<float>* in, Column<float>* out, int count) const {
  const Scratch columns((function->inputs + function->outputs) * sizeof(DualColumn) / sizeof(Column<float>));
  auto* const arguments = reinterpret_cast<DualColumn*>(columns.data());
  DualColumn* const results = arguments + function->inputs;
  const int lanes = padded(count);
  for (DualColumn& argument : std::span(arguments, function->inputs)) {
    for (Column<float>* column : {&argument.value, &argument.slope[0], &argument.slope[1]})
      std::copy_n((in++)->begin(), lanes, column->begin());
    std::fill_n(argument.slope[2].begin(), lanes, 0);
  }
  function->run(arguments, results, count);
  for (const DualColumn& result : std::span(results, function->outputs)) {
    for (int axis = 0; axis < 2; ++axis) std::copy_n(result.slope[axis].begin(), lanes, (out++)->begin());
  }
}

void FunctionTangent::run(const DualColumn*, DualColumn*, int) const { throw_outside_shader(); }
void FunctionTangent::run(const IntervalColumn*, IntervalColumn*, int) const { throw_outside_shader(); }

}  // namespace shadecast::expr
