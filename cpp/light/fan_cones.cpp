#include "light/fan_cones.h"

#include "base/threads.h"
#include "scene/scene.h"

namespace shadecast {
namespace {

using ByPlace = std::array<float, kPlaces>;

// Halfway between the first and the last value at each place, which are in opposite corners of the tile.
// Adds each fan's squared difference from that to `squares`.
template <class T>
std::array<T, kPlaces> middles(const FanFrames& fans, const Column<T>& values, Column<T>& squares) {
  std::array<T, kPlaces> found{};
  for (int place = 0; place < kPlaces; ++place) {
    const int begin = fans.starts[place], end = fans.starts[place + 1];
    if (begin == end) continue;
    const T middle = found[place] = (values[begin] + values[end - 1]) / 2;
#pragma omp simd
    for (int i = begin; i < end; ++i) squares[i] += (values[i] - middle) * (values[i] - middle);
  }
  return found;
}

template <class T>
double largest_root(const FanFrames& fans, const Column<T>& squares) {
  return std::sqrt(Eigen::ArrayX<T>::Map(squares.data(), fans.starts.back()).maxCoeff());
}

// Infinite where there is no fan.
ByPlace least(const FanFrames& fans, const Column<float>& values) {
  ByPlace found;
  for (int place = 0; place < kPlaces; ++place) {
    const int begin = fans.starts[place], count = fans.starts[place + 1] - begin;
    found[place] = count > 0 ? Eigen::ArrayXf::Map(&values[begin], count).minCoeff() : kInfinity;
  }
  return found;
}

}  // namespace

std::vector<float> clear_fan_cones(const Casters& casters, const FanFrames& fans, const Clearance& room,
                                   const Tolerance& tolerance, std::span<const Bearing> bearings,
                                   float reach) {
  std::vector<float> clear(bearings.size() * kPlaces);
  // A mesh stops a cone at its bounds.
  const auto is_field = [&](int index) { return casters.scene().objects()[index].marched(); };
  if (fans.starts.back() < 3 * kPlaces || room.objects.empty() ||
      !std::ranges::all_of(room.objects, is_field))
    return clear;
  Column<double> apart{};
  Column<float> askew{};
  std::array<std::array<double, kPlaces>, 3> origins;
  std::array<ByPlace, 3> axes, tangents, bitangents;
  for (int c = 0; c < 3; ++c) {
    origins[c] = middles(fans, fans.origins[c], apart);
    axes[c] = middles(fans, fans.axis[c], askew);
    tangents[c] = middles(fans, fans.tangent[c], askew);
    bitangents[c] = middles(fans, fans.bitangent[c], askew);
  }
  Spread spread{};
  spread.origin_radius = largest_root(fans, apart);
  spread.direction_radius = largest_root(fans, askew) + 1e-6;
  if (!(spread.origin_radius / reach + spread.direction_radius < 0.5)) return clear;

  const ByPlace radii = least(fans, room.radius), diameters = least(fans, room.diameter);
  const float footprint = Eigen::ArrayXf::Map(fans.footprints.data(), fans.starts.back()).maxCoeff();
  for (size_t first = 0; first < clear.size(); first += kBatch) {
    if (first > 0) checkpoint();
    Rays cones;
    cones.count = static_cast<int>(std::min<size_t>(kBatch, clear.size() - first));
    cones.tolerance = tolerance;
    cones.t_max.fill(reach);
    cones.footprint.fill(footprint);
    for (int row = 0; row < cones.count; row += kPlaces) {
      const Bearing bearing = bearings[(first + row) / kPlaces];
      for (int c = 0; c < 3; ++c) {
        std::ranges::copy(origins[c], &cones.origin[c][row]);
        for (int p = 0; p < kPlaces; ++p)
          cones.direction[c][row + p] = axes[c][p] * bearing.axis + tangents[c][p] * bearing.tangent +
                                        bitangents[c][p] * bearing.bitangent;
      }
      for (int p = 0; p < kPlaces; ++p)
        cones.t_min[row + p] = std::max(radii[p], diameters[p] * bearing.axis) * kShortOfBalls;
    }
    Column<double> ahead;
    ahead.fill(kInfinity);
    for (const int index : room.objects) casters.meet_bundles(index, cones, spread, ahead, 1);
    for (int i = 0; i < cones.count; ++i) clear[first + i] = static_cast<float>(ahead[i]);
  }
  return clear;
}

}  // namespace shadecast
