// What meshing asks of a field, in SIMD. Each call runs on one thread.
#pragma once

#include "base/affine.h"
#include "sdf/march/march.h"
#include "sdf/meshing/blocks.h"

namespace shadecast::sdf::meshing {

struct Probe {
  const expr::Program& program;
  PlainAffine local_from_lattice;
  float lipschitz;  // infinite to rely on intervals alone
  float noise;      // a node is inside if its value is under minus this, so a flush cut leaves no crumbs
};

// Of the cubes that start at `corners`, keeps those where the sign may change within a node of them.
void drop_empty_cubes(const Probe& probe, int side, std::vector<Place>& corners);

void find_signs(const Probe& probe, std::span<Block> blocks);

// Writes each block's vertices, at origin + cell * (their place in the lattice).
void place_vertices(const Probe& probe, std::span<const Block> blocks, const std::array<double, 3>& origin,
                    double cell, std::span<std::array<double, 3>> vertices);

}  // namespace shadecast::sdf::meshing
