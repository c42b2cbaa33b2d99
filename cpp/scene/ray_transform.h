// Transforms batches of rays into one object's local space, and their hits back to the world.
#pragma once

#include "base/affine.h"
#include "scene/rays.h"

namespace shadecast {

inline constexpr double kHorizon = 1e10;  // local; where rays through an unbounded field end

// Embree's packets are fastest from a shared origin, so an origin within this local distance of a mesh's
// origin is not moved up to the bounds.
inline constexpr double kMaxKeptOriginDistance = 16;

struct PlainBox {
  std::array<double, 3> low, high;
};

struct LocalSpace {
  PlainAffine local_from_world;
  PlainBox bounds;       // local, with a margin for rounding
  double least_stretch;  // local length per world length, in the direction where that is least
  double most_stretch;
  double feature;
  bool marched;

  // Set by update_derived_members(), so that kernels need not divide.
  double stretch_ratio = 1;                                       // least_stretch / most_stretch
  std::array<double, 3> row_lengths{};                            // of local_from_world
  std::array<std::array<float, 3>, 3> world_from_local_normal{};  // divided by most_stretch, to suit float32
  float inverse_most_stretch = 1;

  void update_derived_members();
};

// world t = offset + local t * scale
struct RayMap {
  Column<double> offset, scale;
};

// Clips the rays to [skip_to, min(t_max, nearest)] and to the bounds. Their origins move up to the bounds in
// double precision, so distance costs no accuracy. Returns false if none is left.
bool transform_rays_to_local(const LocalSpace& space, const Rays& rays, const Column<double>& skip_to,
                             const Column<double>& nearest, LocalRays& local, RayMap& map);

// The same for the bundles around the rays, which become cones that hold them and their tolerance.
bool transform_cones_to_local(const LocalSpace& space, const Rays& rays, const Spread& spread,
                              const Column<double>& skip_to, LocalRays& cones, RayMap& map);

// Keeps each local hit that is nearer than what `hits` holds.
void merge_hits(const LocalSpace& space, int object, const Rays& rays, const RayMap& map,
                const LocalHits& local, const TraceOptions& options, Hits& hits);

bool any_bundle_meets(const PlainBox& box, const Rays& rays, const Spread& spread);

}  // namespace shadecast
