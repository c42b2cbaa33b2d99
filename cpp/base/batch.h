// The unit of work: up to kBatch rays or points, stored one array per component.
#pragma once

#include <array>

namespace shadecast {

inline constexpr int kBatch = 256;

// Floats in the widest SIMD vector. Loops may run on to the next multiple of this.
inline constexpr int kWidestVector = 16;

constexpr int padded(int count) { return (count + kWidestVector - 1) / kWidestVector * kWidestVector; }

template <class T>
struct alignas(64) Column : std::array<T, kBatch> {};

template <class T>
using Column3 = std::array<Column<T>, 3>;

}  // namespace shadecast
