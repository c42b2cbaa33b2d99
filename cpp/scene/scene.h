// An immutable set of objects, under a tree of their bounds.
#pragma once

#include <optional>
#include <vector>

#include "scene/object.h"
#include "scene/tree.h"

namespace shadecast {

// Which objects a query sees.
struct Selection {
  std::optional<uint32_t> layers;  // those in any of these; by default all, even those in no layer
  bool casters_only = false;

  bool includes(const Object& object) const {
    return (!layers || (object.layers & *layers) != 0) && (object.cast_shadows || !casters_only);
  }
};

// Reads like a vector of objects. Scenes share them, so that moving one copies none of the others.
struct ObjectList {
  using Shared = std::vector<std::shared_ptr<const Object>>;

  struct Iterator {
    using value_type = Object;
    using difference_type = ptrdiff_t;

    Shared::const_iterator at;

    const Object& operator*() const { return **at; }
    Iterator& operator++() { return ++at, *this; }
    Iterator operator++(int) { return {at++}; }
    bool operator==(const Iterator&) const = default;
  };

  const Object& operator[](size_t index) const { return *shared[index]; }
  size_t size() const { return shared.size(); }
  bool empty() const { return shared.empty(); }
  Iterator begin() const { return {shared.begin()}; }
  Iterator end() const { return {shared.end()}; }

  Shared shared;
};

class Scene {
 public:
  using Objects = ObjectList::Shared;

  // In rising order of id.
  explicit Scene(Objects objects);

  // `earlier`, with each of `moved` in the place of the object that has its id. They are in rising order too.
  Scene(const Scene& earlier, const Objects& moved);

  const ObjectList& objects() const { return objects_; }
  int32_t id_of(int index) const { return index < 0 ? -1 : objects_[index].id; }
  bool has_fields() const { return has_fields_; }

  // Around what is worth looking at; empty if nothing is bounded.
  Box focus() const;

  // The nearest hits.
  void trace(const Rays& rays, const TraceOptions& options, Hits& hits,
             const Selection& selection = {}) const;

  // The same, on the objects that cast shadows in one of these layers.
  void trace(const Rays& rays, const TraceOptions& options, Hits& hits, uint32_t shadow_layers) const {
    trace(rays, options, hits, Selection{shadow_layers, true});
  }

  // Calls use(index) for every object that is not within a box that may_matter(box) turns down.
  template <class Test, class Use>
  void visit(Test may_matter, Use use) const {
    for (const int index : loose_) use(index);
    tree_.visit(may_matter, use);
  }

  // As in ObjectTree.
  void along(const Rays& rays, const Column<double>& nearest, const Selection& selection,
             const ObjectTree::Use& use) const;
  void around(const Column3<double>& points, LaneList lanes, const Column<double>& reach,
              const Selection& selection, const ObjectTree::Use& use) const;

 private:
  void build();

  ObjectList objects_;
  std::vector<int> loose_;  // those that are kept out of the tree
  ObjectTree tree_;
  size_t moves_since_build_ = 0;
  bool has_fields_ = false;
};

// The first `count` lanes.
LaneList first_lanes(int count);

// Packs some of a batch's rays into a batch of their own.
void gather(const Rays& rays, LaneList lanes, Rays& some);

}  // namespace shadecast
