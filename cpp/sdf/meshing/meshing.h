// A field's surface as triangles, by dual contouring (Ju and others, 2002) with a vertex for each sheet of
// the surface in a cell (Nielson, 2004), which makes the mesh manifold.
#pragma once

#include <functional>

#include "mesh/triangles.h"
#include "sdf/field.h"

namespace shadecast::sdf::meshing {

inline constexpr int kMostNodes = 1 << 17;  // along an axis; float32 cannot tell finer cells apart

// The points origin + cell * (i, j, k) in the shape's own space. The outermost must lie outside the solid.
struct Lattice {
  std::array<double, 3> origin;
  double cell;
  std::array<int, 3> nodes;
};

struct Estimate {
  double triangles, bytes;
};

// From a sample of the surface, so that it takes as long for any cell size.
Estimate estimate(const Field& field, const Lattice& lattice);

// Closed and wound outward. `report` is called on the calling thread, with the share that is done.
std::shared_ptr<mesh::Triangles> triangulate(const Field& field, const Lattice& lattice,
                                             const std::function<void(double)>& report);

}  // namespace shadecast::sdf::meshing
