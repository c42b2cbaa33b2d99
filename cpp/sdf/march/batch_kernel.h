// The compiled march loop for a batch of rays or cones.
#pragma once

#include "sdf/march/field_kernels.h"
#include "sdf/march/march_result.h"

namespace shadecast::sdf {

// The columns of a marching batch's state. Each kind of marching adds its own to the shared ones.
enum : int { kT, kLastT, kStatus, kSharedColumns };
enum : int { kLastDistance = kSharedColumns, kSphereSide, kOriginError, kSphereColumns };
enum : int { kStride = kSharedColumns, kIntervalSide, kIntervalColumns };

struct MarchLoopArguments {
  const std::byte* field_data;
  const LocalRays* rays;
  Column<float>* state;
  int32_t max_steps;
  int32_t compaction_cost;  // in steps of one lane, for each 16 lanes

  // The kernel updates these. At step 0 it initializes the state of the vectors in `active_vectors`.
  uint64_t active_vectors;  // a bit for each
  int32_t step_index;
};

struct RefinementArguments {
  const std::byte* field_data;
  const LocalRays* rays;
  const MarchResult* result;
  LocalHits* hits;
  uint64_t hit_vectors;  // a bit for each vector with a finite hits->t
};

// These return 0 if the ahead-of-time code must repeat the batch: after a seam or a NaN. The caller must call
// rethrow_interrupt(), whatever they return. The loop also returns early, with active vectors left, when
// compacting the lanes would pay.
using MarchLoopFunction = int32_t (*)(MarchLoopArguments*);
using RefinementFunction = int32_t (*)(const RefinementArguments*);

// Function 0 is a MarchLoopFunction. For kNearestHit, function 1 is a RefinementFunction.
expr::codegen::KernelSource emit_batch_kernel(const MarchedField& field, KernelKind kind);

}  // namespace shadecast::sdf
