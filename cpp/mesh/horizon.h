// Ruling out, for one point, the directions in which a mesh cannot be in the way.
//
// One walk of the point tree covers the mesh with cones from the point. A direction outside them all needs no
// ray, and from a point on a surface that is most of them.
#pragma once

#include "mesh/point_tree.h"

namespace shadecast::mesh {

// Unit vectors in the mesh's local space, best given as neighbours.
struct alignas(64) DirectionBlock {
  std::array<Ways<float>, 3> axes;
};

// Sets a bit in `doubtful` for each direction of each block that may meet the mesh. Only those well above the
// plane through `point` with the unit normal `up` can be ruled out.
void mark_doubtful(const PointTree& tree, const Point& point, const Point& up,
                   std::span<const DirectionBlock> blocks, uint16_t* doubtful);

}  // namespace shadecast::mesh
