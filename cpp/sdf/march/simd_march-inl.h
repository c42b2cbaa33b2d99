// The marching formulas over Highway's vectors. Highway includes this once for each target.
#if defined(SHADECAST_SDF_MARCH_SIMD_MARCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SDF_MARCH_SIMD_MARCH_INL_H
#undef SHADECAST_SDF_MARCH_SIMD_MARCH_INL_H
#else
#define SHADECAST_SDF_MARCH_SIMD_MARCH_INL_H
#endif

#include "expr/registers.h"
#include "geometry/simd_rays-inl.h"
#include "sdf/march/march.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {

using namespace simd_rays::HWY_NAMESPACE;

#include "sdf/march/march_steps-inl.h"
// These need the steps.
#include "sdf/march/hit_refinement-inl.h"
#include "sdf/march/seams-inl.h"

// The interpreter runs on to the end of the widest vector, and a stray NaN there would slow it.
HWY_INLINE void pad_column(Column<float>& column, int count) {
  for (int i = count; i < padded(count); i += kLanes) store(load(column, 0), column, i);
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
