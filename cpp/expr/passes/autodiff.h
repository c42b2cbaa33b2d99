// How much a value changes from one pixel to the next, worked out symbolically.
#pragma once

#include "expr/function.h"

namespace shadecast::expr {

// Stands for its argument's derivative across (axis 0) or up (axis 1) the screen, until resolve_derivatives
// replaces it. Where there is no screen it stays, and gives 0.
class ScreenDerivative final : public Function {
 public:
  explicit ScreenDerivative(int screen_axis) : Function(1, 1), axis(screen_axis) {}

  void run(const Column<float>*, Column<float>* out, int) const override { *out = {}; }
  void run(const DualColumn*, DualColumn* out, int) const override { *out = {}; }
  void run(const IntervalColumn*, IntervalColumn* out, int) const override { *out = {}; }

  bool can_emit(codegen::Target) const override { return true; }
  std::string get_structure() const override { return "zero"; }
  EmittedValues emit(const codegen::Address& record, const EmittedValues& in) const override;
  EmittedDuals emit(const codegen::Address& record, const EmittedDuals& in) const override;
  EmittedIntervals emit(const codegen::Address& record, const EmittedIntervals& in) const override;

  const int axis;
};

// An input, and its derivatives across and up the screen.
using Seed = std::array<Expr, 3>;

// Inputs without a seed count as constant, and so does a step: floor and mod leave no seam. The rules
// are those of duals. An external function has no second derivative: that is 0.
std::vector<Expr> resolve_derivatives(std::vector<Expr> roots, std::span<const Seed> seeds);

}  // namespace shadecast::expr
