// The nearest hit of each ray, or whether it has any.
#include "base/simd.h"
#include "mesh/ray_tree.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/first_hits.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "mesh/traversal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {
namespace {

template <bool kAnyHit>
class FirstHits : public Traversal<FirstHits<kAnyHit>> {
  using Base = Traversal<FirstHits>;
  using Base::clusters_, Base::end_, Base::rays_;

 public:
  static constexpr bool kCullsBundles = true;

  FirstHits(const RayTree& tree, const LocalRays& rays, LocalHits& hits)
      : Base(tree, rays, !kAnyHit), hits_(hits) {
    std::fill_n(hits.t.begin(), padded(rays.count), kInfinity);
  }

  HWY_INLINE void meet(size_t index, int first, unsigned rays) {
    const Cluster& cluster = clusters_[index];
    if (!kAnyHit) __builtin_prefetch(&cluster.faces);
    if (rays != 1) {
      const unsigned ways = this->bundle_->overlapping(cluster) & clusters_.used(index);
      if (ways == 0) return;
      // A ray by itself costs about as much as two triangles do for a vector of rays.
      if (2 * std::popcount(rays) > std::popcount(ways)) {
        const int group = first / kWays * kWays;
        for (int i = 0; i < kWays; i += kLanes) {
          if ((rays << (first - group) >> i & ((1U << kLanes) - 1)) != 0)
            meet_together(cluster, ways, group + i);
        }
        return;
      }
    }
    for (; rays != 0; rays &= rays - 1) meet_alone(cluster, first + std::countr_zero(rays));
  }

  void describe(const TraceOptions& options) {
    for (int i = 0; i < rays_.count; i += kLanes) {
      const Floats t = load(hits_.t, i);
      if (hn::AllFalse(kFloats, t < all(kInfinity))) continue;
      const TriangleHit triangle_hit(
          {load3(corners_[0].data(), i), load3(corners_[1].data(), i), load3(corners_[2].data(), i)},
          load3(rays_.origin.data(), i), load3(rays_.direction.data(), i));
      store3(triangle_hit.normal, hits_.normal.data(), i);
      if (!options.details) continue;
      const auto [u, v] = triangle_hit.weights();
      store(u, hits_.u, i);
      store(v, hits_.v, i);
      store(triangle_hit.error(t), hits_.error, i);
    }
  }

 private:
  HWY_INLINE void meet_alone(const Cluster& cluster, int ray) {
    const PermutedRay turned = this->one_ray(ray);
    for (int first = 0; first < kWays; first += kLanes) {
      const WatertightTriangleTest test(this->some_triangles(cluster, first), turned);
      const Mask covered = test.covered();
      if (hn::AllFalse(kFloats, covered)) continue;
      const Floats t = test.t(covered);
      unsigned met = bits_of(hn::And(all(rays_.start[ray]) <= t, t <= all(end_[ray])), 0);
      if (met == 0) continue;
      if constexpr (kAnyHit) {
        hits_.t[ray] = rays_.start[ray];
        end_[ray] = -kInfinity;
        return;
      }
      alignas(64) std::array<float, kLanes> ts;
      hn::Store(t, kFloats, ts.data());
      int best = std::countr_zero(met);
      while ((met &= met - 1) != 0)
        best = ts[std::countr_zero(met)] < ts[best] ? std::countr_zero(met) : best;
      hits_.t[ray] = end_[ray] = ts[best];
      hits_.primitive[ray] = static_cast<int32_t>(cluster.faces[first + best]);
      for (int i = 0; i < 9; ++i) corners_[i / 3][i % 3][ray] = cluster.corners[i / 3][i % 3][first + best];
    }
  }

  HWY_INLINE void meet_together(const Cluster& cluster, unsigned near, int first) {
    const PermutedRay turned = this->some_rays(first);
    const Floats start = load(rays_.start, first);
    Floats end = load(end_, first);
    const Mask live = start <= end;
    unsigned ways = 0;  // sifting first spares a branch for each triangle
    for (; near != 0; near &= near - 1) {
      const int way = std::countr_zero(near);
      const Mask covered =
          hn::And(live, WatertightTriangleTest(this->one_triangle(cluster, way), turned).covered());
      ways |= (hn::AllFalse(kFloats, covered) ? 0U : 1U) << way;
    }
    for (; ways != 0; ways &= ways - 1) {
      const int way = std::countr_zero(ways);
      const WatertightTriangleTest test(this->one_triangle(cluster, way), turned);
      const Floats t = test.t(test.covered());
      const Mask met = hn::And(start <= t, t <= end);
      end = hn::IfThenElse(met, kAnyHit ? all(-kInfinity) : t, end);
      update(met, t, hits_.t, first);
      if constexpr (kAnyHit) continue;
      update(met, hn::Set(kInts, static_cast<int32_t>(cluster.faces[way])), hits_.primitive, first);
      for (int i = 0; i < 9; ++i)
        update(met, all(cluster.corners[i / 3][i % 3][way]), corners_[i / 3][i % 3], first);
    }
    store(end, end_, first);
  }

  LocalHits& hits_;
  std::array<Column3<float>, 3> corners_;  // of each ray's triangle
};

}  // namespace

void trace_first(const RayTree& tree, const LocalRays& rays, const TraceOptions& options, LocalHits& hits) {
  if (options.any_hit) return FirstHits<true>(tree, rays, hits).run();
  FirstHits<false> search(tree, rays, hits);
  search.run();
  search.describe(options);
}

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::mesh {

HWY_EXPORT(trace_first);

void find_first_hits(const RayTree& tree, const LocalRays& rays, const TraceOptions& options,
                     LocalHits& hits) {
  HWY_DYNAMIC_DISPATCH(trace_first)(tree, rays, options, hits);
}

}  // namespace shadecast::mesh
#endif
