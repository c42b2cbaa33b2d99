// The stack-based traversal of a flat BVH, for the scalar targets.
#pragma once

#include "expr/codegen/ir_vectors.h"

namespace shadecast::mesh::emitted {

using namespace expr::codegen;

struct BvhRay {
  Vec3<Floats> origin, direction;
  Floats start;
  Floats margin;  // by which every box is widened
};

// Calls visit(index) for the primitives, by their index in the BVH's order, of each leaf that the ray enters
// before `end`, nearer leaves first. `visit` may lower `end`. One below ray.start ends the traversal.
void traverse_bvh(const Address& nodes, Ints root, const BvhRay& ray, const Variable<Floats>& end,
                  const std::function<void(Ints)>& visit);

}  // namespace shadecast::mesh::emitted
