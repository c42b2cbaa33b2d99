// The loops follow Aila and Laine, "Understanding the efficiency of ray traversal on GPUs" (2009): the
// threads of a warp all descend to a leaf before any of them tests primitives.
#include "mesh/bvh/traversal_emitter.h"

#include "mesh/bvh/flat_bvh.h"

namespace shadecast::mesh::emitted {

void traverse_bvh(const Address& nodes, Ints root, const BvhRay& ray, const Variable<Floats>& end,
                  const std::function<void(Ints)>& visit) {
  constexpr int32_t kDone = INT32_MIN;  // at the bottom of the stack
  // A plane's t is one multiply-add. The smallest component keeps that clear of infinity minus infinity.
  Vec3<Floats> inverse, low_offset, high_offset;
  for (int axis = 0; axis < 3; ++axis) {
    inverse[axis] =
        1.0F / hn::CopySign(at_least(all(1e-18F), hn::Abs(ray.direction[axis])), ray.direction[axis]);
    low_offset[axis] = hn::Neg(ray.origin[axis] + ray.margin) * inverse[axis];
    high_offset[axis] = (ray.margin - ray.origin[axis]) * inverse[axis];
  }
  const LocalArray<Ints> stack(kMaxBvhDepth + 2);
  const Variable<Ints> stack_size(1), current(root);
  stack.set(0, kDone);
  const auto pop = [&] {
    stack_size.set(stack_size.get() - 1);
    current.set(stack.get(stack_size.get()));
  };
  const auto visit_node = [&](const Address& node) {
    const std::array words{load_float4(node), load_float4(node + 16), load_float4(node + 32),
                           load_float4(node + 48)};
    std::array<Floats, 2> enter;
    std::array<Mask, 2> is_hit;
    for (int child = 0; child < 2; ++child) {
      const auto get_plane = [&](int index) {
        return words[(6 * child + index) / 4][(6 * child + index) % 4];
      };
      Floats exit = end.get();
      enter[child] = ray.start;
      for (int axis = 0; axis < 3; ++axis) {
        const Floats a = hn::MulAdd(get_plane(axis), inverse[axis], low_offset[axis]),
                     b = hn::MulAdd(get_plane(3 + axis), inverse[axis], high_offset[axis]);
        enter[child] = at_least(enter[child], at_most(a, b));
        exit = at_most(exit, at_least(a, b));
      }
      is_hit[child] = enter[child] <= exit;
    }
    const Ints first = hn::BitCast(kInts, words[3][0]), second = hn::BitCast(kInts, words[3][1]);
    const Mask second_is_nearer = is_hit[1] & ((enter[1] < enter[0]) | !is_hit[0]);
    current.set(choose(second_is_nearer, second, first));
    emit_if(is_hit[0] & is_hit[1], [&] {
      stack.set(stack_size.get(), choose(second_is_nearer, first, second));
      stack_size.set(stack_size.get() + 1);
    });
    emit_if(!(is_hit[0] | is_hit[1]), pop);
  };
  emit_loop([&] {
    emit_loop([&] {
      break_if(current.get() < 0);
      visit_node(nodes.advance(current.get().handle, sizeof(BvhNode)));
    });
    break_if(current.get() == kDone);
    static_assert(kMaxLeafSize == 4);
    const Ints leaf = current.get() ^ -1, first = leaf >> 2;
    emit_for(first, first + (leaf & 3) + 1, visit);
    break_if(end.get() < ray.start);
    pop();
  });
}

}  // namespace shadecast::mesh::emitted
