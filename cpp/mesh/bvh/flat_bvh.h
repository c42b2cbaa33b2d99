// A binary SAH BVH in one array, for a device to traverse.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace shadecast::mesh {

using FloatBox = std::array<float, 6>;  // the lower corner, then the upper one

// A reference that is not negative is a node's index. A leaf's is ~(first * kMaxLeafSize + count - 1), for
// the primitives from `first` on in the BVH's order.
inline constexpr int kMaxLeafSize = 4, kMaxBvhDepth = 64;
inline constexpr size_t kMaxBvhPrimitives = INT32_MAX / kMaxLeafSize - 1;

struct BvhNode {
  std::array<FloatBox, 2> boxes;
  std::array<int32_t, 2> children;
  std::array<int32_t, 2> padding;
};

struct FlatBvh {
  std::vector<BvhNode> nodes;
  std::vector<uint32_t> primitives;  // in the order of the leaves
  int32_t root;
};

// Builds on all threads, over at least one finite box.
FlatBvh build_flat_bvh(size_t primitive_count, const std::function<FloatBox(size_t)>& get_box,
                       int max_leaf_size);

}  // namespace shadecast::mesh
