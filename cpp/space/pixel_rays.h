// All that the renderer knows about a camera.
#pragma once

#include <array>

namespace shadecast {

// A vector that varies linearly over the image. x and y are in pixels from the top left corner, so the
// first pixel's centre is (0.5, 0.5).
struct PixelVector {
  std::array<double, 3> at_corner, per_x, per_y;

  double at(int axis, double x, double y) const {
    return at_corner[axis] + x * per_x[axis] + y * per_y[axis];
  }
};

// The world-space ray of every image position. Directions advance one unit along the camera's axis, so a
// ray's parameter is its depth.
struct PixelRays {
  PixelVector origin, direction;
  int width, height;
  double near, far;  // depths; near may be 0 and far infinite
};

}  // namespace shadecast
