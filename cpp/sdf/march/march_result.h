// Where a batch of marched rays ended, before their hits are refined.
#pragma once

#include <optional>

#include "base/batch.h"

namespace shadecast::sdf {

// In the order of the given rays. `status` is 0 for a ray that ran out of steps, 1 + steps for a hit, and
// -1 - steps for a miss. The sign changed between a hit's `last_t` and `t`.
struct MarchResult {
  Column<float> t, last_t, status;

  // For seams.h: whether a ray starts at a zero of the field, and the offset for those that run along one.
  bool starts_at_zero = false;
  std::optional<Column<float>> seam_clearance;
};

}  // namespace shadecast::sdf
