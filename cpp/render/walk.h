// Following rays through one object, a surface at a time.
#pragma once

#include "scene/rays.h"

namespace shadecast {

class Scene;

// How fast a ray leaves the solid that it hit, per unit of t; negative if it enters.
double facing(const Rays& rays, const Hits& hits, int lane);

// How far a hit's t must move to be clear of its surface.
double clearance(const Rays& rays, const Hits& hits, int lane);

// Where less light than this share gets through, nothing further is looked for.
inline constexpr float kNegligible = 1e-4F;

class Walk {
 public:
  // A ray gives up after this many surfaces of one object, and then counts as having run out of steps.
  static constexpr int kMostSurfaces = 1024;

  // The rays meet nothing of the object before `skip_to`, and end at `until` instead of their own t_max.
  Walk(const Scene& scene, int object, const Rays& rays, const Column<double>& skip_to,
       const Column<double>& until, int max_steps);

  // Moves each ray on to its next surface. Returns false when none has one.
  bool next();

  void stop(int lane) { rays_.t_max[lane] = -kInfinity; }

  Hits hits;  // with details; the steps and where they ran out cover the whole walk

 private:
  const Scene& scene_;
  int object_, rounds_ = 0;
  TraceOptions options_;
  Rays rays_;
  Column<double> skip_to_;
  Column<float> last_facing_{};
};

}  // namespace shadecast
