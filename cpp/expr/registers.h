// What one register holds for a batch in the two richer arithmetics. For plain values it is a Column<float>.
#pragma once

#include "base/batch.h"

namespace shadecast::expr {

// Values with their derivatives along x, y and z. At a kink they are one side's: the first operand's where a
// minimum or maximum ties. A length's are 0 at 0.
struct DualColumn {
  Column<float> value;
  Column3<float> slope;
};

// Values of `undefined`, ordered so that the larger of two operands' is the result's.
inline constexpr float kNeverNan = 0, kSometimesNan = 1, kAlwaysNan = 2;

// [low, high] holds every value that is not NaN, to within rounding.
struct IntervalColumn {
  Column<float> low, high, undefined;
};

}  // namespace shadecast::expr
