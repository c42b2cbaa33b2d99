// Perlin, "Improving Noise" (2002), with modular arithmetic in place of his table.
#include "expr/noise.h"

#include <array>
#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

namespace shadecast::expr {
namespace {

// Cubing permutes the residues of this prime, and its squares lie evenly about the middle one.
constexpr int kPrime = 509, kMiddle = kPrime / 2;

void check_dimensions(int64_t count) {
  if (count < 1 || count > 3) throw std::invalid_argument("noise takes a point of 1 to 3 components");
}

// From 0.5 to 508.5. The half keeps a GPU's inexact division away from whole quotients.
Expr residue(const Expr& whole) { return make(Op::kMod, whole + 0.5, kPrime); }

// From -254 to 254.
Expr centred_residue(const Expr& whole) {
  return make(Op::kMod, whole + (kMiddle + 0.5), kPrime) - (kMiddle + 0.5);
}

// Scrambled keys of a cell's coordinate and of the next cell's.
std::array<Expr, 2> axis_keys(const Expr& cell, std::mt19937& random) {
  const double stride = 64 + static_cast<double>(random() % 190),
               shift = static_cast<double>(random() % kPrime);
  const auto cubed = [](const Expr& key) { return centred_residue(centred_residue(square(key)) * key); };
  const Expr key = centred_residue(centred_residue(cell) * stride + shift);
  return {cubed(key), cubed(key + stride)};
}

Expr hash_of(const Expr& sum_of_keys) { return residue(square(sum_of_keys)); }

// The rise from a lattice point along its gradient. Remainders by coprime numbers are independent.
Expr ramp(const Expr& hash, std::span<const Expr> offset) {
  const auto digit = [&](double base) { return make(Op::kMod, hash, base) - base / 2; };
  if (offset.size() == 1) return (hash - kPrime / 2.0) * (2.0 / kPrime) * offset[0];
  const bool flat = offset.size() == 2;
  const Vec3 gradient = flat ? Vec3{digit(22), digit(23) * (22.0 / 23), 0}
                             : Vec3{digit(7) * (8.0 / 7), digit(8), digit(9) * (8.0 / 9)};
  // No gradient is zero, but interval arithmetic cannot see that.
  const Expr size = (flat ? length(gradient.x, gradient.y) : length(gradient)) + 1e-6;
  return dot(gradient, {offset[0], offset[1], flat ? 0 : offset[2]}) / size;
}

Expr octave(NoiseKind kind, std::span<const Expr> point, std::mt19937& random) {
  struct Corner {
    Expr key;
    std::vector<Expr> offset;
  };
  std::vector<Corner> corners(1);
  std::vector<Expr> fades;
  for (const Expr& coordinate : point) {
    const Expr cell = floor(coordinate), t = coordinate - cell;
    const std::array keys = axis_keys(cell, random);
    std::vector<Corner> doubled;
    for (const Corner& corner : corners) {
      for (int side = 0; side < 2; ++side) {
        doubled.push_back({corner.key + keys[side], corner.offset});
        doubled.back().offset.push_back(t - side);
      }
    }
    corners = std::move(doubled);
    fades.push_back(square(t) * t * ((t * 6 - 15) * t + 10));
  }
  std::vector<Expr> values;
  values.reserve(corners.size());
  for (const auto& [key, offset] : corners) {
    values.push_back(kind == NoiseKind::kValue ? hash_of(key) : ramp(hash_of(key), offset));
  }
  for (auto fade = fades.rbegin(); fade != fades.rend(); ++fade) {
    for (size_t i = 0; 2 * i < values.size(); ++i) {
      values[i] = (values[2 * i + 1] - values[2 * i]) * *fade + values[2 * i];
    }
    values.resize(values.size() / 2);
  }
  // Gradient noise peaks where every gradient points at the centre of the cell.
  const Expr scaled = kind == NoiseKind::kValue ? (values[0] - kPrime / 2.0) * (2.0 / kPrime)
                                                : values[0] * (2 / std::sqrt(point.size()));
  return clamp(scaled, -1, 1);  // for interval arithmetic, which loses track across cells
}

Expr geometric_sum(const Expr& ratio, int terms) {
  if (terms < 1 || terms > Noise::kMostOctaves) throw std::invalid_argument("octaves must be from 1 to 16");
  Expr sum = 1;
  for (int i = 1; i < terms; ++i) sum = sum * abs(ratio) + 1;
  return sum;
}

}  // namespace

Expr lattice_hash(std::span<const Expr> cell, uint32_t seed) {
  check_dimensions(std::ssize(cell));
  std::mt19937 random(seed);
  Expr sum = 0;
  for (const Expr& coordinate : cell) sum = sum + axis_keys(coordinate, random)[0];
  return hash_of(sum) * (1.0 / kPrime);
}

Expr Noise::at(std::span<const Expr> point) const {
  check_dimensions(std::ssize(point));
  std::mt19937 random(seed);
  std::vector<Expr> finer(point.begin(), point.end());
  Expr sum = 0, weight = 1 / geometric_sum(gain, octaves);
  for (int i = 0; i < octaves; ++i, weight = weight * gain) {
    sum = sum + octave(kind, finer, random) * weight;
    // Shifted, so that the octaves do not all vanish at the same lattice points.
    for (Expr& coordinate : finer) coordinate = coordinate * lacunarity + 0.375;
  }
  return sum;
}

Expr Noise::lipschitz(int dimensions) const {
  check_dimensions(dimensions);
  // The steepest slope under the worst choice of gradients, found by search and rounded up.
  constexpr std::array kGradientSlopes = {2.7, 2.95, 3.3};
  const double slope = kind == NoiseKind::kValue ? 3.75 : kGradientSlopes[dimensions - 1];
  return slope * geometric_sum(gain * lacunarity, octaves) / geometric_sum(gain, octaves);
}

}  // namespace shadecast::expr
