// Finding out what a formula's author did not say: where its solid lies, and whether it is a distance.
#pragma once

#include "base/geometry.h"
#include "expr/tape.h"

namespace shadecast::sdf {

// A box around every point of `region` where the program may be zero or less, proved by interval arithmetic.
// It is infinite on the sides where none is found within 1e7.
Box search_bounds(const expr::Program& program, const Box& region);

struct Survey {
  Box bounds;
  double lipschitz;  // as given; else 1 if every sample behaves like a distance; else infinite
  bool has_inside;
  bool undefined_somewhere;
};

// `lipschitz` and `bounds` are infinite where the author gave none.
Survey survey(const expr::Program& program, double lipschitz, const Box& bounds);

}  // namespace shadecast::sdf
