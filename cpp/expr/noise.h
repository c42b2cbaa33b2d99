// Lattice noise, spelled in the basic operations. The hash stays among whole numbers that float32 holds
// exactly, so every evaluator and every exported shader draws the same pattern. It repeats every 509 cells.
#pragma once

#include <span>

#include "expr/algebra.h"

namespace shadecast::expr {

// A number in (0, 1) for each cell, given by one to three whole coordinates.
Expr lattice_hash(std::span<const Expr> cell, uint32_t seed);

enum class NoiseKind : uint8_t { kValue, kGradient };

// Fractional Brownian motion: each octave is `lacunarity` times as fine as the last and `gain` times as
// strong. Its values lie within [-1, 1], and its coarsest cells are one unit wide.
struct Noise {
  static constexpr int kMostOctaves = 16;

  NoiseKind kind = NoiseKind::kGradient;
  uint32_t seed = 0;
  int octaves = 1;
  Expr lacunarity = 2, gain = 0.5;

  Expr at(std::span<const Expr> point) const;  // of one to three coordinates
  Expr lipschitz(int dimensions) const;
};

}  // namespace shadecast::expr
