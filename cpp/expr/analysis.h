// What can be proved about an expression from its graph.
#pragma once

#include <array>

#include "expr/listing.h"

namespace shadecast::expr {

struct Range {
  double low, high;
};

// Holds every value over a finite box of inputs 0 to 2. Input 3 is 0.
Range range_over(const Expr& value, const std::array<Range, 3>& box, const Parameters& parameters);

// Bounds the slope by inputs 0 to 2 over the box. It is infinite if the value may jump.
double slope_over(const Expr& value, const std::array<Range, 3>& box, const Parameters& parameters);

// What negating an input does to a value.
enum class Parity : uint8_t { kIndependent, kEven, kOdd, kUnknown };
Parity parity(const Expr& value, const Expr& input);

}  // namespace shadecast::expr
