// Comparing points with the depths that a light sees.
#pragma once

#include <array>

#include "base/rows.h"

namespace shadecast {

// Texels around the part of a slice that is looked up. They hold the widest filter, so cube faces and
// cascades meet without seams, and no read needs clamping.
inline constexpr int kGuardTexels = 5;

// Texels weigh as much as they hold of a box or a tent that is centred on the point.
struct ShadowFilter {
  float half_width;  // in texels, up to 3.5
  bool tent;

  // Texels across the window that holds it.
  int get_window_size() const {
    return half_width == 0 ? 1 : half_width <= 0.5F ? 2 : half_width <= 1 ? 3 : half_width <= 2.5F ? 6 : 8;
  }
};

struct ShadowSlice {
  std::array<std::array<float, 4>, 3>
      view_from_map;            // to the right, down and ahead; the axis meets the middle of the slice
  float focal;                  // texels per unit of length: at depth 1, or at any depth if orthographic
  std::array<float, 3> centre;  // of a cascade's sphere
  float radius;                 // infinite for anything but a cascade
};

// Map space is world space less `origin`, and is where float32 is precise enough.
struct ShadowMap {
  const float* depths;  // (slices, resolution, resolution), along each slice's axis; infinite for a miss
  int resolution;
  std::array<double, 3> origin;  // a positional light, or the camera of cascades
  int32_t perspective;           // 1 or 0, like `biased`
  int slice_count;               // six are the faces +x, -x, +y, -y, +z, -z; fewer are tried in order
  std::array<ShadowSlice, 6> slices;
  float fade_start, fade_end;  // distances from the origin; may be infinite
  ShadowFilter filter;         // for rendering
  int32_t biased;              // the depths already hold a bias, so none is added
  bool partial;                // some casters reach out of it, so a render casts rays for the rest
};

// Lanes up to padded(count) are filled in.
struct ShadowPoints {
  const Column3<double>& position;
  const Column3<float>* normal;  // of any length; without them, slopes are read from the map
  int count;
  bool one_sided = false;  // points whose normals face away from the light are in shadow
};

// The slice that covers each point, or -1.
void find_slices(const ShadowMap& map, const ShadowPoints& points, Column<float>& slice);

// The same, and each point's visibility after fading, which is 1 where no slice covers it.
void sample(const ShadowMap& map, const ShadowPoints& points, ShadowFilter filter, Column<float>& slice,
            Column<float>& visibility);

// The same over whole arrays, on all threads. Visibility has the type of the points; `normals` may be null.
void find_slices(const ShadowMap& map, const Rows& points, int64_t count, int32_t* slices);
void sample(const ShadowMap& map, const Rows& points, const Rows* normals, int64_t count, ShadowFilter filter,
            float strength, void* visibility);

}  // namespace shadecast
