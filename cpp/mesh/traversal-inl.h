// Handing a batch of rays to Embree, in the way that suits how closely they run together. Highway includes
// this once for each target.
#if defined(SHADECAST_MESH_TRAVERSAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_MESH_TRAVERSAL_INL_H
#undef SHADECAST_MESH_TRAVERSAL_INL_H
#else
#define SHADECAST_MESH_TRAVERSAL_INL_H
#endif

#include <algorithm>
#include <bit>

#include "mesh/bundle-inl.h"
#include "mesh/embree.h"
#include "mesh/ray_tree.h"
#include "mesh/triangle-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {

// A Visitor has meet(cluster, first, rays), for the rays from `first` on that have a bit set. It may shorten
// them in `end_`. If it has kCullsBundles, it is quick to pass over a cluster that a whole bundle misses.
template <class Visitor>
class Traversal : embree::Query {
 public:
  void run() {
    int guided = 0;
    for (int first = 0; first < rays_.count; first += kWays) {
      for (int i = first; i < first + kWays; i += kLanes) store(load(rays_.end, i), end_, i);
      const unsigned live = live_from(first);
      if (live == 0) continue;
      if (!run_together(rays_, first, live)) {
        for (unsigned left = live; left != 0; left &= left - 1) descend_alone(first + std::countr_zero(left));
        continue;
      }
      Bundle& bundle = bundles_[guided];
      bundle.measure(rays_, first, live, slopes_);
      if (Visitor::kCullsBundles && clusters_.size() > 1 && bundle.find_guide(rays_, live, tree_.leeway)) {
        ++guided;
        continue;
      }
      turn_to(bundle);
      for (int ray = first; ray < first + kWays; ray += tree_.width)
        at_native_width([&](auto width) HWY_ATTR { descend<width>(ray); });
    }
    for (int first = 0; first < guided; first += tree_.width)
      at_native_width([&](auto width) HWY_ATTR { descend_by_guides<width>(first, guided); });
  }

 protected:
  // One ray in every lane, or a vector of neighbours.
  HWY_INLINE PermutedRay one_ray(int i) const {
    const auto turned = [&](const Column3<float>& v)
                            HWY_ATTR { return broadcast3(v[axes_[0]][i], v[axes_[1]][i], v[axes_[2]][i]); };
    return {turned(rays_.origin), turned(rays_.direction), all(slopes_[0][i]), all(slopes_[1][i])};
  }
  HWY_INLINE PermutedRay some_rays(int i) const {
    const auto turned = [&](const Column3<float>& v) HWY_ATTR {
      return Vec3<Floats>{load(v[axes_[0]], i), load(v[axes_[1]], i), load(v[axes_[2]], i)};
    };
    return {turned(rays_.origin), turned(rays_.direction), load(slopes_[0], i), load(slopes_[1], i)};
  }

  HWY_INLINE Corners<Floats> one_triangle(const Cluster& cluster, int way) const {
    return corners_by(cluster, axes_, [&](const Ways<float>& values) HWY_ATTR { return all(values[way]); });
  }
  HWY_INLINE Corners<Floats> some_triangles(const Cluster& cluster, int way) const {
    return corners_of(cluster, way, axes_);
  }

  const Clusters& clusters_;
  const LocalRays& rays_;
  const Bundle* bundle_ = nullptr;  // if several rays are met at once, theirs
  Column<float> end_;

 private:
  friend Visitor;

  // Unless `in_order`, clusters come in any order, which is quicker.
  Traversal(const RayTree& tree, const LocalRays& rays, bool in_order)
      : Query(on_arrival), clusters_(*tree.clusters), rays_(rays), tree_(tree), in_order_(in_order) {}

  template <class Use>
  HWY_INLINE void at_native_width(const Use& use) const {
    if (tree_.width == 16) return use(std::integral_constant<int, 16>());
    tree_.width == 8 ? use(std::integral_constant<int, 8>()) : use(std::integral_constant<int, 4>());
  }

  // A bit for each of 16 rays that is neither idle nor blocked.
  HWY_INLINE unsigned live_from(int first) const {
    unsigned live = 0;
    for (int i = 0; i < kWays; i += kLanes)
      live |= bits_of(load(rays_.start, first + i) <= load(end_, first + i), i);
    return live;
  }

  HWY_INLINE float furthest_end(const Bundle& bundle) const {
    Floats furthest = all(-kInfinity);
    for (int i = bundle.first; i < bundle.first + kWays; i += kLanes)
      furthest =
          hn::IfThenElse(load(rays_.start, i) <= load(end_, i), hn::Max(furthest, load(end_, i)), furthest);
    return most_of(furthest);
  }

  HWY_INLINE void turn_to(const Bundle& bundle) {
    bundle_ = &bundle;
    axes_ = bundle.axes;
  }

  HWY_INLINE void descend_alone(int ray) {
    axes_ = turned_axes(rays_, ray);
    const float per_z = 1 / rays_.direction[axes_[2]][ray];
    for (int axis = 0; axis < 2; ++axis) slopes_[axis][ray] = rays_.direction[axes_[axis]][ray] * per_z;
    descend<1>(ray);
  }

  template <int kWidth>
  HWY_INLINE void descend(int first) {
    embree::Packet<kWidth> packet;
    for (int lane = 0; lane < kWidth; ++lane) {
      const int i = first + lane;
      const auto &origin = rays_.origin, &direction = rays_.direction;
      embree::set_ray(packet, lane, {origin[0][i], origin[1][i], origin[2][i]},
                      {direction[0][i], direction[1][i], direction[2][i]}, rays_.start[i], end_[i]);
    }
    first_ = first;
    send(packet, tree_.scene);
  }

  template <int kWidth>
  HWY_INLINE void descend_by_guides(int first, int end) {
    embree::Packet<kWidth> packet;
    for (int lane = 0; lane < kWidth; ++lane) {
      const Bundle& bundle = bundles_[std::min(first + lane, end - 1)];
      embree::set_ray(packet, lane, bundle.origin, bundle.direction, bundle.start,
                      first + lane < end ? furthest_end(bundle) : -kInfinity);
    }
    first_ = first;
    by_guides_ = true;
    send(packet, tree_.wide_scene);
  }

  template <int kWidth>
  HWY_INLINE void send(embree::Packet<kWidth>& packet, RTCScene scene) {
    if (clusters_.size() == 1)
      return on_arrival(*this, {0, packet.valid, reinterpret_cast<RTCRayN*>(&packet.ray), kWidth});
    in_order_ ? packet.intersect(scene, *this, kWidth > 1) : packet.occlude(scene, *this, kWidth > 1);
  }

  template <int kWidth>
  HWY_INLINE void arrive_at_width(const embree::Arrival& arrival) {
    unsigned lanes = 1;
    if constexpr (kWidth > 1) {
      constexpr hn::CappedTag<int32_t, kWidth> kTag;
      lanes = 0;
      for (int i = 0; i < kWidth; i += hn::MaxLanes(kTag))
        lanes |= bits_of(kTag, hn::LoadU(kTag, arrival.valid + i) != hn::Zero(kTag), i);
    }
    float* const ends = &RTCRayN_tfar(arrival.rays, kWidth, 0);
    Visitor& visitor = *static_cast<Visitor*>(this);
    if (!by_guides_) {
      visitor.meet(arrival.cluster, first_, lanes);
      return void(std::copy_n(&end_[first_], kWidth, ends));
    }
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      turn_to(bundles_[first_ + lane]);
      visitor.meet(arrival.cluster, bundle_->first, live_from(bundle_->first));
      ends[lane] = furthest_end(*bundle_);
    }
  }

  static void on_arrival(Query& query, const embree::Arrival& arrival) {
    auto& self = static_cast<Traversal&>(query);
    switch (arrival.width) {
      case 1: return self.template arrive_at_width<1>(arrival);
      case 4: return self.template arrive_at_width<4>(arrival);
      case 8: return self.template arrive_at_width<8>(arrival);
      default: return self.template arrive_at_width<16>(arrival);
    }
  }

  const RayTree& tree_;
  bool in_order_, by_guides_ = false;
  int first_ = 0;  // the ray or bundle in the packet's first lane
  Axes axes_{};
  std::array<Bundle, kBatch / kWays> bundles_;
  std::array<Column<float>, 2> slopes_;
};

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
