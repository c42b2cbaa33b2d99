// Cutting an array of rays or points into batches of neighbours.
//
// Neighbours take the same branches through a tree and find its nodes in the cache, so rows that come
// scattered are sorted first. The batches depend on the rows alone, never on the threads.
#pragma once

#include <functional>

#include "base/geometry.h"
#include "base/rows.h"

namespace shadecast {

// Up to kBatch rows of an array: consecutive ones from `first`, or those at some offsets from it.
struct Batch {
  int64_t first;
  int count;
  const uint32_t* offsets = nullptr;
  bool woven = false;  // the offsets take turns among four runs of rows

  int64_t row(int lane) const { return first + (offsets != nullptr ? offsets[lane] : lane); }

  // As Rows::read, for 1 or 3 components.
  void read(const Rows& rows, Column<double>* columns, int components) const;
};

// Where rows lie, in up to six dimensions.
struct Places {
  int dimensions;
  std::function<void(const Batch&, Column<float>*)> find;
};

Places places_of_points(const Rows& points);

// `around` gives a box that holds what the rays are cast at.
Places places_of_rays(const Rows& origins, const Rows& directions, const Box& around);

// Offsets from `first` that bring neighbours together, or none if the rows are in good order already.
std::vector<uint32_t> neighbourly_order(int64_t first, int64_t count, const Places& places);

// Calls use(batch) on all threads, with batches of `size` rows. Few rows are not sorted, and then `places` is
// not called.
void for_each_batch(int64_t count, int size, const std::function<Places()>& places,
                    const std::function<void(const Batch&)>& use);

}  // namespace shadecast
