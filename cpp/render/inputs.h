// What a material's graph can read. Pickles hold these numbers, so new rows go at the end.
#pragma once

#include <array>
#include <cstdint>

namespace shadecast {

// All are in world space unless their name says otherwise. Normals are of unit length, on the side that is
// seen.
// clang-format off
#define SHADECAST_INPUTS(X)                                                                        \
  X(ObjectPosition, "object_position", 3) X(Position, "position", 3)                               \
  X(Normal, "normal", 3) X(FaceNormal, "face_normal", 3) X(Front, "front", 1) /* 1 or 0 */         \
  X(Direction, "direction", 3) X(Depth, "depth", 1) /* the ray's, and its t */                     \
  X(Uv, "uv", 2) X(UGradient, "u_gradient", 3) X(VGradient, "v_gradient", 3)                       \
  X(VertexColor, "vertex_color", 4) X(ScreenUv, "screen_uv", 2) X(Openness, "openness", 1)         \
  X(ObjectId, "object_id", 1) X(ObjectFromWorld, "object_from_world", 9) /* linear part, by rows */ \
  X(LightDirection, "light_direction", 3) X(LightColor, "light_color", 3) X(LightShadow, "light_shadow", 1)

// Each name is the number of its first component.
enum Input : uint8_t {
#define X(id, name, size) k##id, kLast##id = k##id + (size) - 1,
  SHADECAST_INPUTS(X)
#undef X
  kInputCount
};
// clang-format on

// Input i is Expr::input(kFirstInput + i), far from those of other traced functions. Numbers from kInputCount
// up to kFirstSlot are Python's to use while it builds a graph. A material's constants follow.
inline constexpr int kFirstInput = 1 << 30, kFirstSlot = 128;

// Bit i stands for input i.
using InputSet = uint64_t;
static_assert(kInputCount <= 64);

constexpr InputSet inputs_from(Input first, Input last) {
  return (InputSet{2} << last) - (InputSet{1} << first);
}

}  // namespace shadecast
