// The last step of a batch of marched rays.
#pragma once

#include "sdf/march/march.h"
#include "sdf/march/march_result.h"

namespace shadecast::sdf {

// Moves each finite hits.t onto the surface, within its bracket in `result`, and sets its normal. With
// `details` it also sets its error.
void refine_hits(const MarchedField& field, const LocalRays& rays, const MarchResult& result, bool details,
                 LocalHits& hits);

}  // namespace shadecast::sdf
