// Ray queries over arrays, on all threads.
#pragma once

#include "base/rows.h"
#include "scene/crossings.h"

namespace shadecast {

struct RaySettings {
  Selection selection;
  std::optional<double>
      epsilon;  // the marchers' tolerance in world units; by default it follows each shape's size
  int max_steps;

  // Sets the tolerance of `rays.count` rays, and idles the lanes after them.
  void finish(Rays& rays) const;
};

struct RayArrays {
  const Rows &origins, &directions, &t_min, &t_max;
  int64_t count;
  RaySettings settings;
};

// `t` and `contacts` have one row a ray.
template <class T>
void cast(const Scene& scene, const RayArrays& arrays, T* t, const Contacts& contacts);

void occluded(const Scene& scene, const RayArrays& arrays, bool* results);

// Every crossing of every ray, held until the caller has made room for them.
class AllCrossings {
 public:
  // Fills in `counts` and `exhausted`, one for each ray. Throws std::bad_alloc, if it can before using any
  // memory, when the crossings and their final arrays would take more than `most_bytes`.
  AllCrossings(const Scene& scene, const RayArrays& arrays, size_t most_bytes, int64_t* counts,
               bool* exhausted);

  int64_t size() const { return starts_.back(); }

  // Writes size() rows, by ray and then by t.
  template <class T>
  void write(T* t, const Contacts& contacts) const;

 private:
  struct Entry {
    int64_t row;
    double t;
    Contact contact;
  };
  struct Part {
    std::vector<Entry> entries;
    std::vector<FieldContact> on_fields;  // for those of the entries that are on one
  };

  std::vector<Part> parts_;
  std::vector<int64_t> starts_;
};

}  // namespace shadecast
