// Clearing the way for many occlusion rays at once.
//
// In a tile, the fans that have the same place in their blocks are turned alike, so their rays of one number
// run nearly together. One cone holds those 16, and most such cones either meet nothing or are buried in a
// solid.
#pragma once

#include <span>
#include <vector>

#include "light/clearance.h"

namespace shadecast {

inline constexpr int kPlaces = 16;

// Fans in order of place. Those at place p are from starts[p] up to starts[p + 1].
struct FanFrames {
  std::array<int, kPlaces + 1> starts;
  Column3<double> origins;
  Column<float> footprints;
  Column3<float> axis, tangent, bitangent;
};

// A ray's direction in its fan's frame.
struct Bearing {
  float axis, tangent, bitangent;
};

// How far each cone is clear, at [sample * kPlaces + place]; infinity if that is all of `reach`, and minus
// infinity if all of its rays are blocked. `room` has been packed like the fans. Gives 0 where cones would
// not pay.
std::vector<float> clear_fan_cones(const Casters& casters, const FanFrames& fans, const Clearance& room,
                                   const Tolerance& tolerance, std::span<const Bearing> bearings,
                                   float reach);

}  // namespace shadecast
