// Local rays, hits and the slab test, over Highway's vectors. Highway includes this once for each target.
#if defined(SHADECAST_GEOMETRY_SIMD_RAYS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_GEOMETRY_SIMD_RAYS_INL_H
#undef SHADECAST_GEOMETRY_SIMD_RAYS_INL_H
#else
#define SHADECAST_GEOMETRY_SIMD_RAYS_INL_H
#endif

#include "base/local_rays.h"
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::simd_rays::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;

#include "geometry/local_ray-inl.h"
#include "geometry/ray_box-inl.h"

HWY_INLINE LocalRay load_ray(const LocalRays& rays, ptrdiff_t lane) {
  return {load3(rays.origin.data(), lane), load3(rays.direction.data(), lane),
          load(rays.start, lane),          load(rays.end, lane),
          load(rays.lead, lane),           load(rays.tolerance, lane),
          all(rays.tolerance_growth)};
}

}  // namespace shadecast::simd_rays::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
