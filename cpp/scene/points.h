// Point queries over arrays, on all threads. A point that is not finite is infinitely far from everything.
#pragma once

#include "base/rows.h"
#include "scene/contacts.h"

namespace shadecast {

struct PointArray {
  const Rows& points;
  int64_t count;
  Selection selection;
};

template <class T>
void closest_points(const Scene& scene, const PointArray& array, T* distances, const Contacts& contacts);

// To the nearest surface, and negative inside any object.
template <class T>
void signed_distances(const Scene& scene, const PointArray& array, T* distances);

void contains(const Scene& scene, const PointArray& array, bool* results);

}  // namespace shadecast
