#include "scene/scene.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace shadecast {
namespace {

// Carrying rays into an object's space clips them to its bounds anyway, so a few objects need no tree.
constexpr size_t kFewObjects = 3;

bool fits_in_tree(const Object& object) { return !object.bounds.isEmpty() && is_finite(object.bounds); }

void copy_hit(const Hits& from, size_t source, Hits& to, size_t target, const TraceOptions& options) {
  to.t[target] = from.t[source];
  if (options.any_hit) return;
  to.object[target] = from.object[source];
  for (int axis = 0; axis < 3; ++axis) to.normal[axis][target] = from.normal[axis][source];
  if (!options.details) return;
  for (const auto column : {&Hits::error, &Hits::u, &Hits::v, &Hits::steps})
    (to.*column)[target] = (from.*column)[source];
  to.primitive[target] = from.primitive[source];
  to.stalled_at[target] = from.stalled_at[source];
}

void trace_some(const Object& object, int index, const Rays& rays, LaneList lanes,
                const TraceOptions& options, Hits& hits) {
  Rays some;
  Hits found;
  gather(rays, lanes, some);
  found.reset(some.count, options);
  for (size_t i = 0; i < lanes.size(); ++i) copy_hit(hits, lanes[i], found, i, options);
  object.trace(index, some, some.t_min, options, found);
  for (size_t i = 0; i < lanes.size(); ++i) copy_hit(found, i, hits, lanes[i], options);
}

}  // namespace

LaneList first_lanes(int count) {
  static constexpr auto kAll = [] {
    std::array<uint8_t, kBatch> lanes{};
    std::iota(lanes.begin(), lanes.end(), 0);
    return lanes;
  }();
  return LaneList(kAll).first(count);
}

void gather(const Rays& rays, LaneList lanes, Rays& some) {
  some.count = static_cast<int>(lanes.size());
  some.tolerance = rays.tolerance;
  const auto pick = [&]<class T>(const Column<T>& from, Column<T>& to, T padding) {
    std::fill_n(&to[padded(some.count) - kWidestVector], kWidestVector, padding);
    for (size_t i = 0; i < lanes.size(); ++i) to[i] = from[lanes[i]];
  };
  for (int axis = 0; axis < 3; ++axis) {
    pick(rays.origin[axis], some.origin[axis], 0.0);
    pick(rays.direction[axis], some.direction[axis], 1.0);
  }
  pick(rays.t_min, some.t_min, 0.0);
  pick(rays.t_max, some.t_max, -1.0);
  pick(rays.footprint, some.footprint, 0.0F);
}

Scene::Scene(Objects objects) : objects_{std::move(objects)} { build(); }

Scene::Scene(const Scene& earlier, const Objects& moved) : Scene(earlier) {
  // Each move loosens the boxes above it, so the tree is built afresh now and then.
  moves_since_build_ += moved.size();
  bool refit = moves_since_build_ <= objects_.size() / 32;
  std::vector<ObjectTree::Item> items;
  for (const auto& object : moved) {
    const auto old =
        std::ranges::lower_bound(objects_.shared, object->id, {}, [](const auto& each) { return each->id; });
    if (old == objects_.shared.end() || (*old)->id != object->id)
      throw std::logic_error("no such object to move");
    refit = refit && fits_in_tree(**old) && fits_in_tree(*object);
    *old = object;
    items.push_back({plain(object->bounds), static_cast<int>(old - objects_.shared.begin())});
  }
  refit ? tree_.refit(items) : build();
}

void Scene::build() {
  std::vector<ObjectTree::Item> items;
  loose_.clear();
  for (int index = 0; index < std::ssize(objects_); ++index) {
    const Object& object = objects_[index];
    has_fields_ |= object.marched();
    if (objects_.size() > kFewObjects && fits_in_tree(object)) {
      items.push_back({plain(object.bounds), index});
    } else if (!object.bounds.isEmpty()) {
      loose_.push_back(index);
    }
  }
  tree_ = ObjectTree(std::move(items));
  moves_since_build_ = 0;
}

Box Scene::focus() const {
  Box box;
  for (const Object& object : objects()) {
    if (!object.focus.isEmpty()) box.extend(object.focus);
  }
  return box;
}

void Scene::along(const Rays& rays, const Column<double>& nearest, const Selection& selection,
                  const ObjectTree::Use& use) const {
  const auto selected = [&](int index, LaneList lanes) {
    if (selection.includes(objects_[index])) use(index, lanes);
  };
  for (const int index : loose_) selected(index, first_lanes(rays.count));
  const auto found = [&](int index, LaneList lanes) {
    objects_[index].prefetch();
    selected(index, lanes);
  };
  tree_.along(rays, nearest, std::cref(found));
}

void Scene::around(const Column3<double>& points, LaneList lanes, const Column<double>& reach,
                   const Selection& selection, const ObjectTree::Use& use) const {
  const auto selected = [&](int index, LaneList near) {
    if (selection.includes(objects_[index])) use(index, near);
  };
  for (const int index : loose_) selected(index, lanes);
  tree_.around(points, lanes, reach, std::cref(selected));
}

void Scene::trace(const Rays& rays, const TraceOptions& options, Hits& hits,
                  const Selection& selection) const {
  hits.reset(rays.count, options);
  const auto trace_object = [&](int index, LaneList lanes) {
    const Object& object = objects_[index];
    if (rays.count <= kWidestVector || 4 * std::ssize(lanes) > rays.count) {
      object.trace(index, rays, rays.t_min, options, hits);
    } else {
      trace_some(object, index, rays, lanes, options, hits);
    }
  };
  along(rays, hits.t, selection, std::cref(trace_object));
}

}  // namespace shadecast
