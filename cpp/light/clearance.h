// How much room there is around surface points, which spares most occlusion rays some or all of their way.
#pragma once

#include <vector>

#include "light/light.h"
#include "scene/ray_transform.h"

namespace shadecast {

// Rays start this far through the empty balls, whose edges may touch a surface.
inline constexpr float kShortOfBalls = 0.99F;

// After the largest ball has been tried, each of these shrinks or grows the last one: a bisection of its
// logarithm. 0 marks the first round, which measures at the point itself.
inline constexpr std::array kBallRescalings{0.0F, 8.0F, 2.83F, 1.68F, 1.0F};

// Two empty balls for each point. A ray at an angle from the normal is clear up to
// max(radius, diameter * cos(angle)).
struct Clearance {
  Column<float> radius;      // of one around the point; infinite if no ray needs casting
  Column<float> diameter;    // of one that rests on the surface there
  PlainBox blockers;         // around the objects that some ray may meet
  std::vector<int> objects;  // all that may block a ray, or none if they are many
};

// For rays that go as far as `reach`, and whose cosine to the normal is at least `least_cosine`.
void find_clearance(const Scene& scene, uint32_t layers, const Surfaces& surfaces, float reach,
                    float least_cosine, Clearance& clearance);

}  // namespace shadecast
