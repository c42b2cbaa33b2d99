// Where in a pixel its samples are.
#pragma once

#include <array>
#include <vector>

namespace shadecast {

using SampleOffset = std::array<double, 2>;  // from the top left corner, in pixels

// The rank-1 lattice whose points lie furthest apart. Each sample has a row and a column of the pixel to
// itself, which gives nearly horizontal and vertical edges as many shades as there are samples.
std::vector<SampleOffset> compute_sample_offsets(int count);

}  // namespace shadecast
