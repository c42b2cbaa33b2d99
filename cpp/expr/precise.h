// Functions that run in double precision, for kernels over float64 arrays.
#pragma once

#include "expr/function.h"

namespace shadecast::expr {

// Any other function is given its arguments rounded to float.
class PreciseFunction : public Function {
 public:
  using Function::Function;
  using Function::run;

  virtual void run(const Column<double>* in, Column<double>* out, int count) const = 0;
};

}  // namespace shadecast::expr
