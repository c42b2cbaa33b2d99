// Every crossing of each ray. One through an edge or a vertex is counted as if it passed just beside it.
#include <new>

#include "base/simd.h"
#include "mesh/ray_tree.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/all_hits.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "mesh/traversal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::mesh::HWY_NAMESPACE {
namespace {

// A ray has four twins, moved by next to nothing along +x or -x, and by far less along +y or -y.
constexpr int kTwins = 4;

// A bit for each twin that is inside a sheared triangle. Products of floats are exact in double.
unsigned twins_inside(const std::array<double, 3>& x, const std::array<double, 3>& y) {
  std::array<int, kTwins> turns{};
  for (int from = 0; from < 3; ++from) {
    const int to = (from + 1) % 3;
    for (int twin = 0; twin < kTwins; ++twin) {
      double side = x[from] * y[to] - y[from] * x[to];
      if (side == 0) side = (twin % 2 == 0 ? 1 : -1) * (y[from] - y[to]);
      if (side == 0) side = (twin / 2 == 0 ? 1 : -1) * (x[to] - x[from]);
      turns[twin] += side > 0 ? 1 : side < 0 ? -1 : 0;
    }
  }
  unsigned inside = 0;
  for (int twin = 0; twin < kTwins; ++twin) inside |= std::abs(turns[twin]) == 3 ? 1U << twin : 0;
  return inside;
}

class AllHits : public Traversal<AllHits> {
 public:
  static constexpr bool kCullsBundles = false;

  AllHits(const RayTree& tree, const LocalRays& rays, size_t most)
      : Traversal(tree, rays, false), most_(most) {}

  HWY_INLINE void meet(size_t index, int first, unsigned rays) {
    for (; rays != 0; rays &= rays - 1) {
      const int ray = first + std::countr_zero(rays);
      const PermutedRay turned = one_ray(ray);
      for (int way = 0; way < clusters_.triangles_in(index); way += kLanes) {
        const WatertightTriangleTest test(some_triangles(clusters_[index], way), turned);
        if (!hn::AllFalse(kFloats, test.covered())) note(index, way, ray, test);
      }
    }
  }

  // Each ray goes by its twin with the most crossings, which keeps a hit on an outline. If all of them pass
  // by, it touches a tip, once.
  std::vector<LocalCrossing> settle() {
    if (full_) throw std::bad_alloc();
    std::vector<std::array<uint32_t, kTwins>> counts(rays_.count);
    for (const Touch& each : touches_) {
      for (int twin = 0; twin < kTwins; ++twin) counts[each.crossing.ray][twin] += each.twins >> twin & 1;
    }
    std::vector<LocalCrossing> crossings;
    crossings.reserve(touches_.size());
    for (const auto& [crossing, twins] : touches_) {
      auto& count = counts[crossing.ray];
      const auto best = std::ranges::max_element(count);
      if (*best == 0 || (twins >> (best - count.begin()) & 1) != 0) crossings.push_back(crossing);
      *best = std::max(*best, 1U);
    }
    return crossings;
  }

 private:
  struct Touch {
    LocalCrossing crossing;
    unsigned twins;
  };

  HWY_INLINE void note(size_t index, int first, int ray, const WatertightTriangleTest& test) {
    constexpr float kLeeway = 1e-3F;
    const Floats t = test.t(test.covered());
    const Mask near = hn::And(all(rays_.start[ray] - kLeeway) <= t, t <= all(end_[ray] + kLeeway));
    const auto of_ray = [&](const Column3<float>& v)
                            HWY_ATTR { return broadcast3(v[0][ray], v[1][ray], v[2][ray]); };
    const TriangleHit triangle_hit(corners_of(clusters_[index], first), of_ray(rays_.origin),
                                   of_ray(rays_.direction));
    const auto [u, v] = triangle_hit.weights();
    const auto& [a, b, c] = test.sheared;
    const Floats vectors[] = {t, u, v, triangle_hit.error(t), a.x, b.x, c.x, a.y, b.y, c.y};
    alignas(64) float lanes[std::size(vectors)][kLanes];
    for (size_t k = 0; k < std::size(vectors); ++k) hn::Store(vectors[k], kFloats, lanes[k]);
    for (unsigned met = bits_of(near, 0) & clusters_.used(index) >> first; met != 0; met &= met - 1) {
      const int i = std::countr_zero(met);
      const auto face = static_cast<int32_t>(clusters_[index].faces[first + i]);
      keep({{ray, lanes[0][i], lanes[1][i], lanes[2][i], lanes[3][i], face},
            twins_inside({lanes[4][i], lanes[5][i], lanes[6][i]}, {lanes[7][i], lanes[8][i], lanes[9][i]})});
    }
  }

  void keep(const Touch& touch) {
    full_ |= touches_.size() >= most_;
    try {
      if (!full_) touches_.push_back(touch);
    } catch (const std::bad_alloc&) {  // Embree would swallow it
      full_ = true;
    }
  }

  std::vector<Touch> touches_;
  size_t most_;
  bool full_ = false;
};

}  // namespace

std::vector<LocalCrossing> trace_all(const RayTree& tree, const LocalRays& rays, size_t most) {
  AllHits search(tree, rays, most);
  search.run();
  return search.settle();
}

}  // namespace shadecast::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::mesh {

HWY_EXPORT(trace_all);

std::vector<LocalCrossing> find_all_hits(const RayTree& tree, const LocalRays& rays, size_t most) {
  return HWY_DYNAMIC_DISPATCH(trace_all)(tree, rays, most);
}

}  // namespace shadecast::mesh
#endif
