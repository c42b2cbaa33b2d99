// A binary tree of the objects' boxes in the world. Rays take three of its levels at a time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "scene/ray_transform.h"

namespace shadecast {

// Places in a batch, in rising order.
using LaneList = std::span<const uint8_t>;
static_assert(kBatch <= 256);

class ObjectTree {
 public:
  struct Item {
    PlainBox bounds;  // finite
    int index;
  };

  // Stored depth first, so an inner node's lower child follows it, and the upper child follows that subtree.
  struct Node {
    PlainBox bounds;
    int index;  // a leaf's, or -1
    int after_subtree;
  };

  static constexpr int kForks = 8;

  // The boxes of up to 8 nodes, as SIMD vectors. One that is missing is inside out.
  struct alignas(64) Fork {
    std::array<std::array<double, kForks>, 6> faces;  // low x, high x, low y...
    std::array<int, kForks> nodes;                    // or -1
    std::array<int, kForks> next;                     // a fork, or ~index for a leaf
  };

  using Use = std::function<void(int index, LaneList lanes)>;

  ObjectTree() = default;
  explicit ObjectTree(std::vector<Item> items);

  // Gives items new bounds and keeps the tree's shape. `moved` is sorted by index.
  void refit(std::span<const Item> moved);

  // Calls use(index) for every item that is not within a box that may_matter(box) turns down.
  template <class Test, class Visit>
  void visit(Test may_matter, Visit use) const {
    for (size_t at = 0; at < nodes_.size();) {
      const Node& node = nodes_[at];
      const bool wanted = may_matter(node.bounds);
      if (wanted && node.index >= 0) use(node.index);
      at = wanted ? at + 1 : node.after_subtree;
    }
  }

  // Visits, roughly front to back, the items that some rays reach before `nearest`, which `use` may lower.
  void along(const Rays& rays, const Column<double>& nearest, const Use& use) const;

  // Visits, nearest first, the items that are within `reach` of some points. `use` may lower it too.
  void around(const Column3<double>& points, LaneList lanes, const Column<double>& reach,
              const Use& use) const;

 private:
  void add_subtree(std::span<Item> items);
  void enclose_children(size_t at);
  int add_fork(int at, int levels);
  void fit_forks();

  std::vector<Node> nodes_;
  std::vector<Fork> forks_;
};

}  // namespace shadecast
