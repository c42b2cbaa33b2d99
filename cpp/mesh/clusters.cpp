#include "mesh/clusters.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/threads.h"
#include "mesh/triangles.h"

namespace shadecast::mesh {
namespace {

using Eigen::Vector3d;
constexpr uint32_t kNoFace = ~0U;

struct Item {
  std::array<float, 3> centre;  // times 3
  uint32_t face;
};

std::vector<Item> list_faces(const Triangles& triangles, const LocalFrame& frame) {
  std::vector<Item> items(triangles.faces.size());
  parallel_for(std::ssize(items), 1 << 14, [&](int64_t begin, int64_t end) {
    for (auto face = static_cast<uint32_t>(begin); face < end; ++face) {
      const Vector3d a = frame.local(triangles.corner(face, 0)), b = frame.local(triangles.corner(face, 1)),
                     c = frame.local(triangles.corner(face, 2));
      Eigen::Vector3f::Map(items[face].centre.data()) = (a + b + c).cast<float>();
      items[face].face = b == c || (b - a).cross(c - a).isZero(0) ? kNoFace : face;
    }
  });
  std::erase_if(items, [](const Item& item) { return item.face == kNoFace; });
  return items;
}

// Splits along the longest axis, at a multiple of the largest power of 16 that fits.
std::array<std::span<Item>, 2> halve(std::span<Item> items) {
  size_t child = kWays;
  while (child * kWays < items.size()) child *= kWays;
  const size_t middle = (items.size() + child - 1) / child / 2 * child;
  Eigen::AlignedBox3f box;
  for (const Item& item : items) box.extend(Eigen::Vector3f(item.centre.data()));
  Eigen::Index axis = 0;
  box.sizes().maxCoeff(&axis);
  std::nth_element(items.begin(), items.begin() + static_cast<ptrdiff_t>(middle), items.end(),
                   [axis](const Item& a, const Item& b) { return a.centre[axis] < b.centre[axis]; });
  return {items.first(middle), items.subspan(middle)};
}

void arrange_alone(std::span<Item> items) {
  if (items.size() <= kWays) return;
  for (const std::span<Item> half : halve(items)) arrange_alone(half);
}

void arrange(std::span<Item> items) {
  for (std::vector<std::span<Item>> parts{items}; !parts.empty();) {
    checkpoint();
    std::vector<std::span<Item>> halves(2 * parts.size());
    parallel_for(std::ssize(parts), 1, [&](int64_t i, int64_t) {
      if (parts[i].size() <= 8192) return arrange_alone(parts[i]);
      std::ranges::copy(halve(parts[i]), halves.begin() + 2 * i);
    });
    std::erase_if(halves, [](std::span<Item> half) { return half.empty(); });
    parts = std::move(halves);
  }
}

// Scattered rays would otherwise miss the TLB at every cluster.
void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace

Clusters::Clusters(const Triangles& triangles) {
  const LocalFrame frame(triangles.bounds());
  std::vector<Item> items = list_faces(triangles, frame);
  arrange(items);
  triangle_count_ = items.size();
  all_.reset(new Cluster[size()]);
  ask_for_huge_pages(all_.get(), size() * sizeof(Cluster));
  parallel_for(static_cast<int64_t>(size()), 512, [&](int64_t begin, int64_t end) {
    for (size_t index = begin; std::cmp_less(index, end); ++index) {
      Cluster& cluster = all_[index];
      for (size_t way = 0; way < kWays; ++way) {
        cluster.faces[way] = items[std::min(index * kWays + way, items.size() - 1)].face;
        for (int corner = 0; corner < 3; ++corner) {
          const Vector3d point = frame.local(triangles.corner(cluster.faces[way], corner));
          for (int axis = 0; axis < 3; ++axis)
            cluster.corners[corner][axis][way] = static_cast<float>(point[axis]);
        }
      }
    }
  });
}

std::shared_ptr<const Clusters> Triangles::clusters() const {
  if (auto known = clusters_.get()) return known;
  auto made = std::make_shared<const Clusters>(*this);
  clusters_.set(made);
  return made;
}

}  // namespace shadecast::mesh
