// Emits the transform of a ray into one object's local space, and of its hit back to the world.
#pragma once

#include "geometry/emitted_rays.h"
#include "scene/ray_transform.h"

namespace shadecast::emitted {

template <class Result, class Compute>
Result compute_unless_all(Mask mask, const Result& fallback, const Compute& compute) {
  return compute_if_any(!mask, fallback, compute);
}

#include "scene/ray_transform-inl.h"

// One vector of Rays, with the members of its Tolerance.
struct WorldRay {
  Vec3<Doubles> origin, direction;
  Doubles t_min, t_max;
  Floats footprint;
  Doubles tolerance_per_t, feature_fraction, tolerance_growth;
};

// As Spread.
struct WorldSpread {
  std::array<Vec3<Doubles>, 2> origin_edges, direction_edges;
  Doubles origin_radius, direction_radius;
};

// One vector of Hits.
struct WorldHit {
  Doubles t;
  Ints object;
  Vec3<Floats> normal;
  Floats error;
  Ints primitive;
  Floats u, v, steps;
  Doubles stalled_at;
};

// world t = offset + local t * scale
struct TransformedRay {
  LocalRay ray;
  Doubles offset, scale;
};

// As Hits::reset.
WorldHit make_world_miss();

// As transform_rays_to_local.
TransformedRay transform_ray_to_local(Record<LocalSpace> space, bool marched, const WorldRay& ray,
                                      Doubles skip_to, Doubles nearest);

// As transform_cones_to_local.
TransformedRay transform_cone_to_local(Record<LocalSpace> space, const WorldRay& ray,
                                       const WorldSpread& spread, Doubles skip_to);

// As merge_hits: `hit` if it is nearer than `nearest`. With `any_hit`, only t changes, to minus infinity.
WorldHit merge_hit(Record<LocalSpace> space, bool marched, Ints object, const WorldRay& ray,
                   const TransformedRay& local, const LocalHit& hit, bool any_hit, const WorldHit& nearest);

}  // namespace shadecast::emitted
