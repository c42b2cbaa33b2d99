// The formulas of ray_transform-inl.h over Highway's vectors. Highway includes this once for each target.
#if defined(SHADECAST_SCENE_SIMD_RAY_TRANSFORM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SCENE_SIMD_RAY_TRANSFORM_INL_H
#undef SHADECAST_SCENE_SIMD_RAY_TRANSFORM_INL_H
#else
#define SHADECAST_SCENE_SIMD_RAY_TRANSFORM_INL_H
#endif

#include "geometry/simd_rays-inl.h"
#include "scene/ray_transform.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::ray_transform::HWY_NAMESPACE {

using namespace simd_rays::HWY_NAMESPACE;

template <class Result, class Compute>
HWY_INLINE Result compute_unless_all(hn::Mask<hn::ScalableTag<double>> mask, const Result& fallback,
                                     const Compute& compute) {
  if (hn::AllTrue(kDoubles, mask)) return fallback;
  return compute();
}

#include "scene/ray_transform-inl.h"

// A mesh reads no tolerance and no skipped distance.
template <class Vector>
HWY_INLINE void store_ray(const NormalizedRay<Vector>& ray, bool marched, LocalRays& rays, ptrdiff_t lane) {
  store3(ray.origin, rays.origin.data(), lane);
  store3(ray.direction, rays.direction.data(), lane);
  store(ray.start, rays.start, lane);
  store(ray.end, rays.end, lane);
  if (!marched) return;
  store(ray.skipped_distance, rays.lead, lane);
  store(ray.tolerance, rays.tolerance, lane);
}

}  // namespace shadecast::ray_transform::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
