#include "scene/tree.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/simd.h"
#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scene/tree.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

constexpr int kForks = ObjectTree::kForks;

// A batch goes down the tree together, so that a fork is fetched once, but each ray only where it leads.
class Descent {
 public:
  Descent(const ObjectTree::Fork* forks, const Column<double>& nearest, const ObjectTree::Use& use)
      : forks_(forks), nearest_(nearest), use_(use) {}

  void run(const Rays& rays) {
    std::array<uint8_t, kBatch> lanes;
    size_t count = 0;
    for (int i = 0; i < rays.count; ++i) {
      Ray& ray = rays_[i];
      double size = 0;
      for (int axis = 0; axis < 3; ++axis) {
        ray.origin[axis] = rays.origin[axis][i];
        ray.inverse[axis] = 1 / rays.direction[axis][i];
        ray.entrance[axis] = (2 * axis + (std::signbit(rays.direction[axis][i]) ? 1 : 0)) * kForks;
        size += std::abs(ray.origin[axis]) + std::abs(rays.direction[axis][i]);
      }
      ray.start = rays.t_min[i];
      ray.end = rays.t_max[i];
      // The box test ignores NaN, so a broken ray would visit everything.
      if (std::isfinite(size) && ray.start <= ray.end) lanes[count++] = static_cast<uint8_t>(i);
    }
    enter(forks_[0], {lanes.data(), count});
  }

 private:
  struct Ray {
    std::array<double, 3> origin, inverse;
    double start, end;
    std::array<uint32_t, 3> entrance;  // where the faces that it meets first are, among a fork's
  };
  static constexpr int kVectors = kForks / kDoubleLanes;
  static constexpr hn::CappedTag<uint8_t, 16> kBytes{};

  // One bit for each box that the ray passes through. Lowers `earliest` to where it enters them.
  HWY_INLINE unsigned meeting(const ObjectTree::Fork& fork, int lane, Doubles* earliest) const {
    const Ray& ray = rays_[lane];
    const double end = std::min(ray.end, nearest_[lane]);
    unsigned bits = 0;
    for (int i = 0; i < kVectors; ++i) {
      Doubles enter = all_doubles(ray.start), exit = all_doubles(end);
      for (int axis = 0; axis < 3; ++axis) {
        const auto reach = [&](uint32_t face) HWY_ATTR {
          const Doubles places = hn::Load(
              kDoubles, reinterpret_cast<const double*>(&fork.faces) + face + ptrdiff_t{i} * kDoubleLanes);
          return (places - all_doubles(ray.origin[axis])) * all_doubles(ray.inverse[axis]);
        };
        enter = at_least(enter, reach(ray.entrance[axis]));
        exit = at_most(exit, reach(ray.entrance[axis] ^ kForks));
      }
      const auto met = enter <= exit;
      earliest[i] = hn::IfThenElse(met, hn::Min(earliest[i], enter), earliest[i]);
      bits |= bits_of(kDoubles, met, i * kDoubleLanes);
    }
    return end > -kInfinity ? bits : 0;
  }

  void enter(const ObjectTree::Fork& fork, LaneList lanes) {
    alignas(64) std::array<uint8_t, kBatch> met;
    Doubles earliest[kVectors];
    for (Doubles& each : earliest) each = all_doubles(kInfinity);
    unsigned any = 0;
    for (size_t k = 0; k < lanes.size(); ++k)
      any |= met[k] = static_cast<uint8_t>(meeting(fork, lanes[k], earliest));
    alignas(64) std::array<double, kForks> starts;
    for (int i = 0; i < kVectors; ++i) hn::Store(earliest[i], kDoubles, &starts[size_t{kDoubleLanes} * i]);

    while (any != 0) {
      int way = std::countr_zero(any);
      for (unsigned rest = any & (any - 1); rest != 0; rest &= rest - 1)
        way = starts[std::countr_zero(rest)] < starts[way] ? std::countr_zero(rest) : way;
      any ^= 1U << way;
      std::array<uint8_t, kBatch> some;
      size_t count = 0;
      const auto take = [&](size_t k) {
        if (starts[way] <= nearest_[lanes[k]]) some[count++] = lanes[k];
      };
      if (lanes.size() == 1) take(0);
      for (size_t first = 0; lanes.size() > 1 && first < lanes.size(); first += hn::MaxLanes(kBytes)) {
        const auto chosen = hn::And(hn::TestBit(hn::Load(kBytes, &met[first]), hn::Set(kBytes, 1U << way)),
                                    hn::FirstN(kBytes, std::min<size_t>(16, lanes.size() - first)));
        for (unsigned bits = bits_of(kBytes, chosen, 0); bits != 0; bits &= bits - 1)
          take(first + std::countr_zero(bits));
      }
      if (count == 0) continue;
      if (fork.next[way] >= 0) {
        enter(forks_[fork.next[way]], {some.data(), count});
      } else {
        if (++leaves_ % 64 == 0) checkpoint();
        use_(~fork.next[way], {some.data(), count});
      }
    }
  }

  const ObjectTree::Fork* forks_;
  const Column<double>& nearest_;
  const ObjectTree::Use& use_;
  std::array<Ray, kBatch> rays_;
  int leaves_ = 0;
};

}  // namespace

void descend(const ObjectTree::Fork* forks, const Rays& rays, const Column<double>& nearest,
             const ObjectTree::Use& use) {
  Descent(forks, nearest, use).run(rays);
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {
namespace {

struct Neighbourhood {
  const ObjectTree::Node* nodes;
  const Column3<double>& points;
  const Column<double>& reach;
  const ObjectTree::Use& use;

  double squared_gap(int at, int lane) const {
    const PlainBox& box = nodes[at].bounds;
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double gap =
          std::max({box.low[axis] - points[axis][lane], points[axis][lane] - box.high[axis], 0.0});
      sum += gap * gap;
    }
    return sum;
  }

  // Goes on with those of the lanes that `chosen` accepts.
  template <class Chosen>
  void enter(int at, LaneList lanes, Chosen chosen) const {
    std::array<uint8_t, kBatch> near;
    size_t count = 0;
    for (const uint8_t lane : lanes) {
      if (chosen(lane) && squared_gap(at, lane) <= reach[lane] * std::abs(reach[lane])) near[count++] = lane;
    }
    if (count > 0) split(at, {near.data(), count});
  }

  void split(int at, LaneList lanes) const {
    if (nodes[at].index >= 0) return use(nodes[at].index, lanes);
    const int lower = at + 1, upper = nodes[lower].after_subtree;
    std::array<bool, kBatch> lower_first;
    for (const uint8_t lane : lanes) lower_first[lane] = squared_gap(lower, lane) <= squared_gap(upper, lane);
    enter(lower, lanes, [&](int lane) { return lower_first[lane]; });
    enter(upper, lanes, [](int) { return true; });
    enter(lower, lanes, [&](int lane) { return !lower_first[lane]; });
  }
};

}  // namespace

HWY_EXPORT(descend);

ObjectTree::ObjectTree(std::vector<Item> items) {
  nodes_.reserve(2 * items.size());
  if (items.empty()) return;
  add_subtree(items);
  // The root takes the odd levels, so that the many forks at the bottom are full.
  const int depth = std::bit_width(items.size() - 1);
  add_fork(0, (depth + 2) % 3 + 1);
  fit_forks();
}

int ObjectTree::add_fork(int at, int levels) {
  std::array<int, kForks> chosen;
  chosen.fill(-1);
  chosen[0] = at;
  for (int level = 0, count = 1; level < levels; ++level) {
    for (int i = count - 1; i >= 0; --i) {
      if (nodes_[chosen[i]].index < 0) chosen[count++] = nodes_[++chosen[i]].after_subtree;
    }
  }
  const auto number = static_cast<int>(forks_.size());
  forks_.emplace_back().nodes = chosen;
  for (int way = 0; way < kForks && chosen[way] >= 0; ++way) {
    const int index = nodes_[chosen[way]].index, next = index >= 0 ? ~index : add_fork(chosen[way], 3);
    forks_[number].next[way] = next;
  }
  return number;
}

void ObjectTree::fit_forks() {
  constexpr PlainBox kInsideOut{{kInfinity, kInfinity, kInfinity}, {-kInfinity, -kInfinity, -kInfinity}};
  for (Fork& fork : forks_) {
    for (int way = 0; way < kForks; ++way) {
      const PlainBox& box = fork.nodes[way] < 0 ? kInsideOut : nodes_[fork.nodes[way]].bounds;
      for (size_t axis = 0; axis < 3; ++axis) {
        fork.faces[2 * axis][way] = box.low[axis];
        fork.faces[2 * axis + 1][way] = box.high[axis];
      }
    }
  }
}

void ObjectTree::add_subtree(std::span<Item> items) {
  const size_t at = nodes_.size();
  nodes_.push_back({items[0].bounds, items[0].index, static_cast<int>(at + 2 * items.size() - 1)});
  if (items.size() == 1) return;
  const auto centre = [](const Item& item, int axis) {
    return item.bounds.low[axis] + item.bounds.high[axis];
  };
  std::array<double, 3> spread{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] =
        std::ranges::minmax_element(items, {}, [&](const Item& each) { return centre(each, axis); });
    spread[axis] = centre(*high, axis) - centre(*low, axis);
  }
  const auto axis = static_cast<int>(std::ranges::max_element(spread) - spread.begin());
  const auto middle = items.begin() + std::ssize(items) / 2;
  std::ranges::nth_element(items, middle, {},
                           [&](const Item& each) { return std::pair(centre(each, axis), each.index); });
  add_subtree({items.begin(), middle});
  add_subtree({middle, items.end()});
  nodes_[at].index = -1;
  enclose_children(at);
}

void ObjectTree::enclose_children(size_t at) {
  const PlainBox &lower = nodes_[at + 1].bounds, &upper = nodes_[nodes_[at + 1].after_subtree].bounds;
  for (int axis = 0; axis < 3; ++axis) {
    nodes_[at].bounds.low[axis] = std::min(lower.low[axis], upper.low[axis]);
    nodes_[at].bounds.high[axis] = std::max(lower.high[axis], upper.high[axis]);
  }
}

void ObjectTree::refit(std::span<const Item> moved) {
  size_t first_changed = nodes_.size();
  for (size_t at = nodes_.size(); at-- > 0;) {
    Node& node = nodes_[at];
    if (node.index < 0) {
      if (first_changed < static_cast<size_t>(node.after_subtree)) enclose_children(at);
      continue;
    }
    const auto item = std::ranges::lower_bound(moved, node.index, {}, &Item::index);
    if (item == moved.end() || item->index != node.index) continue;
    node.bounds = item->bounds;
    first_changed = at;
  }
  fit_forks();
}

void ObjectTree::along(const Rays& rays, const Column<double>& nearest, const Use& use) const {
  if (!nodes_.empty() && rays.count > 0) HWY_DYNAMIC_DISPATCH(descend)(forks_.data(), rays, nearest, use);
}

void ObjectTree::around(const Column3<double>& points, LaneList lanes, const Column<double>& reach,
                        const Use& use) const {
  if (!nodes_.empty())
    Neighbourhood{nodes_.data(), points, reach, use}.enter(0, lanes, [](int) { return true; });
}

}  // namespace shadecast
#endif
