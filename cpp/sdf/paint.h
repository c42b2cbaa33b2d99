// Carrying the materials of a shape's parts through its operators. A material is any list of channels.
#pragma once

#include <unordered_map>

#include "sdf/shape.h"

namespace shadecast::sdf {

struct Palette {
  std::unordered_map<int64_t, Paint> materials;  // by the argument of a "material" node; all of one length
  size_t picked = 0;                             // so many channels at the end are never mixed
};

// The paint of min(a, b), blended over `width`. It is made of selects, so it prunes as the field does.
Paint joined_paint(const Site& site, const Paint& paint_a, const Paint& paint_b, const Expr& a, const Expr& b,
                   const Expr& width);

// The paint of a mixture that has `share` of b.
Paint mixed_paint(const Site& site, const Paint& a, const Paint& b, const Expr& share);

// The channels at a `point` on or near the surface. Parts with no material get `bare`.
Paint paint_at(const Node& root, const Vec3& point, const Palette& palette, const Paint& bare,
               const Parameters& parameters);

}  // namespace shadecast::sdf
