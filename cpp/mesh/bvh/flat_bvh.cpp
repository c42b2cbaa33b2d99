#include "mesh/bvh/flat_bvh.h"

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "base/threads.h"
#include "mesh/bvh/embree_device.h"

namespace shadecast::mesh {
namespace {

// What Embree's builder links together. An inner node has no primitives.
struct BuildNode {
  std::array<const BuildNode*, 2> children;
  std::array<FloatBox, 2> boxes;
};
struct BuildLeaf {
  const BuildNode* no_child = nullptr;  // where a BuildNode has its first child
  uint32_t count;
  std::array<uint32_t, kMaxLeafSize> primitives;
};

template <class T>
T* allocate(RTCThreadLocalAllocator allocator) {
  return new (rtcThreadLocalAlloc(allocator, sizeof(T), alignof(T))) T{};
}

void set_callbacks(RTCBuildArguments& arguments) {
  arguments.createNode = [](RTCThreadLocalAllocator allocator, unsigned, void*) -> void* {
    return allocate<BuildNode>(allocator);
  };
  arguments.setNodeChildren = [](void* node, void** children, unsigned, void*) {
    for (int i = 0; i < 2; ++i)
      static_cast<BuildNode*>(node)->children[i] = static_cast<BuildNode*>(children[i]);
  };
  arguments.setNodeBounds = [](void* node, const RTCBounds** bounds, unsigned, void*) {
    for (int i = 0; i < 2; ++i) {
      const RTCBounds& box = *bounds[i];
      static_cast<BuildNode*>(node)->boxes[i] = {box.lower_x, box.lower_y, box.lower_z,
                                                 box.upper_x, box.upper_y, box.upper_z};
    }
  };
  arguments.createLeaf = [](RTCThreadLocalAllocator allocator, const RTCBuildPrimitive* primitives,
                            size_t count, void*) -> void* {
    auto* leaf = allocate<BuildLeaf>(allocator);
    leaf->count = count;
    for (size_t i = 0; i < count; ++i) leaf->primitives[i] = primitives[i].primID;
    std::ranges::sort(
        std::span(leaf->primitives).first(count));  // the builder's order depends on its threads
    return leaf;
  };
}

// Appends a subtree depth first, and returns the reference to it.
int32_t append_subtree(const void* subtree, FlatBvh& bvh) {
  if (*static_cast<const BuildNode* const*>(subtree) == nullptr) {
    const auto& leaf = *static_cast<const BuildLeaf*>(subtree);
    const size_t first = bvh.primitives.size();
    bvh.primitives.insert(bvh.primitives.end(), leaf.primitives.begin(),
                          leaf.primitives.begin() + leaf.count);
    return ~static_cast<int32_t>(first * kMaxLeafSize + leaf.count - 1);
  }
  const auto& node = *static_cast<const BuildNode*>(subtree);
  const auto index = static_cast<int32_t>(bvh.nodes.size());
  if (index % 4096 == 4095) checkpoint();
  bvh.nodes.push_back({node.boxes, {}, {}});
  for (int i = 0; i < 2; ++i) {
    const int32_t child = append_subtree(node.children[i], bvh);
    bvh.nodes[index].children[i] = child;
  }
  return index;
}

}  // namespace

FlatBvh build_flat_bvh(size_t primitive_count, const std::function<FloatBox(size_t)>& get_box,
                       int max_leaf_size) {
  if (primitive_count > kMaxBvhPrimitives) {
    throw std::invalid_argument("a mesh on a device may have at most " + std::to_string(kMaxBvhPrimitives) +
                                " faces, got " + std::to_string(primitive_count));
  }
  std::vector<RTCBuildPrimitive> primitives(primitive_count);
  parallel_for(std::ssize(primitives), 1 << 14, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const FloatBox box = get_box(i);
      primitives[i] = {box[0], box[1], box[2], 0, box[3], box[4], box[5], static_cast<unsigned>(i)};
    }
  });
  const std::unique_ptr<RTCBVHTy, void (*)(RTCBVH)> storage(rtcNewBVH(get_embree_device()), rtcReleaseBVH);
  check_embree_error();
  RTCBuildArguments arguments = rtcDefaultBuildArguments();
  arguments.buildQuality = RTC_BUILD_QUALITY_MEDIUM;  // binned SAH
  arguments.maxBranchingFactor = 2;
  arguments.maxDepth = kMaxBvhDepth;
  // Nodes take more memory than triangles do, so nothing that fits in a leaf is split.
  arguments.minLeafSize = arguments.maxLeafSize = max_leaf_size;
  arguments.bvh = storage.get();
  arguments.primitives = primitives.data();
  arguments.primitiveCount = arguments.primitiveArrayCapacity = primitives.size();
  set_callbacks(arguments);
  const void* root = nullptr;
  run_embree_build([&](RTCProgressMonitorFunction monitor, void* state) {
    arguments.buildProgress = monitor;
    arguments.userPtr = state;
    root = rtcBuildBVH(&arguments);
  });
  FlatBvh bvh{};
  bvh.primitives.reserve(primitive_count);
  bvh.root = append_subtree(root, bvh);
  return bvh;
}

}  // namespace shadecast::mesh
