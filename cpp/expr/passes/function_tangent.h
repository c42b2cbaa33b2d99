// The screen derivatives of an external function, by running it on duals.
#pragma once

#include "expr/function.h"

namespace shadecast::expr {

// For each argument of `function`, its inputs are the value and the derivatives across and up the screen. For
// each result of `function`, its outputs are those two derivatives. It runs on values only.
class FunctionTangent final : public Function {
 public:
  explicit FunctionTangent(std::shared_ptr<const Function> differentiated);

  void run(const Column<float>* in, Column<float>* out, int count) const override;
  void run(const DualColumn* in, DualColumn* out, int count) const override;
  void run(const IntervalColumn* in, IntervalColumn* out, int count) const override;

  bool can_emit(codegen::Target target) const override { return function->can_emit(target); }
  std::string get_structure() const override { return "tangent" + function->get_structure(); }
  size_t get_record_size() const override { return function->get_record_size(); }
  void write_record(const Owner&, codegen::DataWriter& writer) const override {
    function->write_record(function, writer);
  }
  using Function::emit;
  EmittedValues emit(const codegen::Address& record, const EmittedValues& in) const override;

  const std::shared_ptr<const Function> function;
};

}  // namespace shadecast::expr
