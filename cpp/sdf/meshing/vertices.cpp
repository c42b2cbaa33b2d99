// Each vertex goes where the tangent planes at its sheet's crossings meet, which is what keeps edges sharp.
#include "base/simd.h"
#include "expr/interpreter.h"
#include "sdf/meshing/probing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/meshing/vertices.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "sdf/meshing/frame-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::meshing::HWY_NAMESPACE {
namespace {

// Lengths are in cells.
constexpr float kLastStep = 0.02F;   // of Newton's, whose error is about its square
constexpr float kOffNodes = 0.05F;   // keeps sheets' means apart where a node is on the surface
constexpr float kFeature = 0.05F;    // a vertex further from its mean is on an edge or a corner
constexpr float kOffSurface = 0.4F;  // tangents may miss a curved edge by this much
constexpr float kBulge = 0.1F;       // and this much is kept: it makes up for flat faces
constexpr float kClose = 1;          // to a cell's centre, along each axis
constexpr float kReach = 2;          // likewise; a sharp wedge pokes this far between the nodes
constexpr float kPull = 1.0F / 128;  // toward the mean, so that two cells never give the same corner

constexpr int kNodes = kSide + 1, kMostCrossings = 3 * kSide * kNodes * kNodes;

// What a tangent plane n.p = d adds to a sheet: n times n, n times d, its point, and 1.
constexpr int kXX = 0, kXY = 1, kXZ = 2, kYY = 3, kYZ = 4, kZZ = 5, kPlane = 6, kPoint = 9, kCount = 12,
              kTerms = 13;
struct alignas(64) Terms : std::array<float, 16> {};

constexpr int edge_key(int axis, int x, int y, int z) {
  return ((axis * kNodes + z) * kNodes + y) * kNodes + x;
}

constexpr std::array<int, 12> kEdgeOffsets = [] {
  std::array<int, 12> offsets{};
  for (int edge = 0; edge < 12; ++edge) {
    const int start = edge_start(edge);
    offsets[edge] = edge_key(edge / 4, start & 1, start >> 1 & 1, start >> 2);
  }
  return offsets;
}();

HWY_INLINE Vectors from_to(const Vectors& a, const Vectors& b) { return {b.x - a.x, b.y - a.y, b.z - a.z}; }

// NaN where there is no gradient.
struct Slope {
  HWY_INLINE explicit Slope(const Vectors& gradient) {
    // Scaled first, for a formula's squared slope may not fit in a float.
    const Floats scale = all(1) / gradient.largest_magnitude();
    const Vectors scaled = gradient * scale;
    const Floats per_length = all(1) / hn::Sqrt(scaled.dot(scaled));
    normal = scaled * per_length;
    run = scale * per_length;
  }

  Vectors normal;
  Floats run;  // cells for each unit of value
};

struct Symmetric {
  Floats xx, xy, xz, yy, yz, zz;

  HWY_INLINE Vectors operator*(const Vectors& v) const {
    return {Vectors{xx, xy, xz}.dot(v), Vectors{xy, yy, yz}.dot(v), Vectors{xz, yz, zz}.dot(v)};
  }

  HWY_INLINE Symmetric inverse() const {
    const Floats a = yy * zz - yz * yz, b = xz * yz - xy * zz, c = xy * yz - xz * yy,
                 scale = all(1) / (xx * a + xy * b + xz * c);
    return {a * scale,
            b * scale,
            c * scale,
            (xx * zz - xz * xz) * scale,
            (xy * xz - xx * yz) * scale,
            (xx * yy - xy * xy) * scale};
  }
};

struct Moves {
  Vectors best;
  Vectors cautious;  // without its part along the direction that the planes say least about
};

// The shortest x that nearly solves matrix * x = wanted. Repeating a damped solution (iterated Tikhonov)
// makes it exact across a crease of 20 degrees or more, and leaves it near 0 along a face or an edge.
HWY_INLINE Moves least_moves(Symmetric matrix, const Vectors& wanted) {
  const Floats damping = all(0.05F);
  for (Floats* each : {&matrix.xx, &matrix.yy, &matrix.zz}) *each += damping;
  const Symmetric inverse = matrix.inverse();
  Vectors move = inverse * wanted, weakest = inverse * broadcast3(0.37F, 0.61F, 0.7F);
  for (int i = 0; i < 7; ++i) {
    move = inverse * (wanted + move * damping);
    weakest = inverse * weakest;
  }
  return {move, move + weakest * hn::Neg(move.dot(weakest) / weakest.dot(weakest))};
}

// Points after one step of Newton's toward the surface, and its length.
struct Dropped {
  Column3<float> places;
  Column<float> gaps;
};

void pad(Column<float>* columns, int column_count, int count) {
  for (int i = 0; i < column_count; ++i)
    std::fill_n(columns[i].begin() + count, padded(count) - count, columns[i][count - 1]);
}

class Placer {
 public:
  explicit Placer(const Probe& probe) : probe_(probe), field_(probe.program) {}

  // Calls write(places, count) for each batch of the block's vertices, in order.
  template <class Write>
  void place(const Block& block, Write write) {
    const BlockFrame frame(probe_.local_from_lattice, block.corner);
    find_crossings(block, frame);
    int count = 0;
    const auto flush = [&]() HWY_ATTR {
      solve(frame, count);
      write(places_, std::exchange(count, 0));
    };
    for (const SurfaceCell& cell : block.cells) {
      const uint16_t* crossings = &crossing_of_[edge_key(0, cell.place[0], cell.place[1], cell.place[2])];
      const Case& shape = kCases[cell.kind];
      for (int sheet = 0; sheet < shape.sheets; ++sheet) {
        Terms sum{};
        for (unsigned edges = shape.edges_of_sheet[sheet]; edges != 0; edges &= edges - 1) {
          const Terms& each = planes_[crossings[kEdgeOffsets[std::countr_zero(edges)]]];
          for (int i = 0; i < 16; i += kLanes)
            hn::Store(hn::Load(kFloats, &sum[i]) + hn::Load(kFloats, &each[i]), kFloats, &sum[i]);
        }
        for (int term = 0; term < kTerms; ++term) terms_[term][count] = sum[term];
        for (int axis = 0; axis < 3; ++axis) places_[axis][count] = cell.place[axis];
        if (++count == kBatch) flush();
      }
    }
    if (count > 0) flush();
  }

 private:
  void find_crossings(const Block& block, const BlockFrame& frame) {
    int done = 0, count = 0;
    const auto add = [&](int axis, unsigned crossed, int y, int z) HWY_ATTR {
      for (; crossed != 0; crossed &= crossed - 1) {
        const int x = std::countr_zero(crossed);
        crossing_of_[edge_key(axis, x, y, z)] = static_cast<uint16_t>(done + count);
        const Place node{x, y, z};
        const float outward = block.inside(x, y, z) ? 1 : -1;
        for (int i = 0; i < 3; ++i) {
          middles_[i][count] = static_cast<float>(node[i]) + (i == axis ? 0.5F : 0);
          outwards_[i][count] = i == axis ? outward : 0;
        }
        if (++count < kBatch) continue;
        find_planes(frame, std::exchange(count, 0), &planes_[done]);
        done += kBatch;
      }
    };
    for (int z = 0; z < kNodes; ++z) {
      for (int y = 0; y < kNodes; ++y) {
        const unsigned row = block.rows[z][y];
        add(0, (row ^ row >> 1) & 0xFF, y, z);
        if (y < kSide) add(1, row ^ block.rows[z][y + 1], y, z);
        if (z < kSide) add(2, row ^ block.rows[z + 1][y], y, z);
      }
    }
    if (count > 0) find_planes(frame, count, &planes_[done]);
  }

  HWY_INLINE void aim(const Vectors& local, int lane) {
    store(local.x, field_.coordinate(0), lane);
    store(local.y, field_.coordinate(1), lane);
    store(local.z, field_.coordinate(2), lane);
  }

  // Newton's method from the middle of each edge, halving instead where it would leave the bracket.
  void find_planes(const BlockFrame& frame, int count, Terms* planes) {
    pad(middles_.data(), 3, count);
    pad(outwards_.data(), 3, count);
    const int lanes = padded(count);
    const auto along = [&](int i, Floats t)
                           HWY_ATTR { return load3(middles_.data(), i) + load3(outwards_.data(), i) * t; };
    Column<float> t, low, high;  // low == high once it is found
    Column3<float> normals;
    for (int i = 0; i < lanes; i += kLanes) {
      store(all(0), t, i);
      store(all(-0.5F), low, i);
      store(all(0.5F), high, i);
      store3(load3(outwards_.data(), i), normals.data(), i);
    }
    bool searching = true;
    for (int round = 0; round < 12 && searching; ++round) {
      for (int i = 0; i < lanes; i += kLanes) aim(frame.local_point(along(i, load(t, i))), i);
      const expr::DualColumn& field = field_.run(lanes);
      searching = false;
      for (int i = 0; i < lanes; i += kLanes) {
        const Mask open = load(low, i) < load(high, i);
        const Floats now = load(t, i), value = load(field.value, i);
        const Vectors gradient = frame.gradient_per_cell(load3(field.slope.data(), i));
        const Slope here(gradient);
        store3(choose(hn::And(open, here.run > all(0)), here.normal, load3(normals.data(), i)),
               normals.data(), i);
        const Mask inside = value < all(-probe_.noise);
        const Floats from = hn::IfThenElse(inside, now, load(low, i)),
                     to = hn::IfThenElse(inside, load(high, i), now);
        const Floats slope = gradient.dot(load3(outwards_.data(), i)), guess = now - value / slope;
        const Mask found = hn::And(hn::Abs(guess - now) <= all(kLastStep), slope > all(0)),
                   bracketed = hn::And(guess > from - all(kLastStep), guess < to + all(kLastStep));
        const Floats next =
            hn::IfThenElse(hn::Or(found, hn::And(bracketed, slope > all(0))), guess, (from + to) * all(0.5F));
        const Mask goes_on = hn::AndNot(found, open);
        store(hn::IfThenElse(open, next, now), t, i);
        store(hn::IfThenElseZero(goes_on, from), low, i);
        store(hn::IfThenElseZero(goes_on, to), high, i);
        searching |= !hn::AllFalse(kFloats, goes_on);
      }
    }
    for (int i = 0; i < lanes; i += kLanes) {
      const Vectors n = load3(normals.data(), i);
      const Floats found = load(t, i), limit = all(0.5F - kOffNodes);
      store3(n * n.x, &terms_[kXX], i);
      store3(Vectors{n.y * n.y, n.y * n.z, n.z * n.z}, &terms_[kYY], i);
      store3(n * n.dot(along(i, found)), &terms_[kPlane], i);
      store3(along(i, hn::Min(hn::Max(found, hn::Neg(limit)), limit)), &terms_[kPoint], i);
    }
    for (int i = 0; i < count; ++i) {
      for (int term = 0; term < 16; ++term) planes[i][term] = term < kCount ? terms_[term][i] : 1;
    }
  }

  // From each sheet's sums, and its cell's corner in `places_`, to its vertex there.
  void solve(const BlockFrame& frame, int count) {
    pad(terms_.data(), kTerms, count);
    pad(places_.data(), 3, count);
    const int lanes = padded(count);
    Column3<float> means, centres, cautious;
    bool any_feature = false;
    for (int i = 0; i < lanes; i += kLanes) {
      const auto term = [&](int index) HWY_ATTR { return load(terms_[index], i); };
      const Symmetric matrix{term(kXX), term(kXY), term(kXZ), term(kYY), term(kYZ), term(kZZ)};
      const Vectors mean = load3(&terms_[kPoint], i) * (all(1) / term(kCount));
      const Moves moves = least_moves(matrix, from_to(matrix * mean, load3(&terms_[kPlane], i)));
      store3(load3(places_.data(), i) + broadcast3(0.5F, 0.5F, 0.5F), centres.data(), i);
      store3(mean, means.data(), i);
      store3(mean + moves.best, places_.data(), i);
      store3(mean + moves.cautious, cautious.data(), i);
      any_feature |= !hn::AllFalse(kFloats, moves.best.largest_magnitude() > all(kFeature));
    }
    if (any_feature) check_features(frame, lanes, means, centres, cautious);
  }

  // Planes may meet where the surface does not. The first of these that is near it is moved onto it: the best
  // place if it is close, the cautious one, the best one further off, and the mean.
  void check_features(const BlockFrame& frame, int lanes, const Column3<float>& means,
                      const Column3<float>& centres, const Column3<float>& cautious) {
    const auto stray = [&](const Vectors& place, int i)
                           HWY_ATTR { return from_to(load3(centres.data(), i), place).largest_magnitude(); };
    const auto on_feature = [&](int i) HWY_ATTR {
      return from_to(load3(means.data(), i), load3(places_.data(), i)).largest_magnitude() > all(kFeature);
    };
    const auto fits = [&](const Dropped& candidate, int i, float reach) HWY_ATTR {
      return hn::And(stray(load3(candidate.places.data(), i), i) <= all(reach),
                     load(candidate.gaps, i) <= all(kOffSurface));
    };
    std::array<Dropped, 3> dropped;
    Dropped &best = dropped[0], &careful = dropped[1], &middle = dropped[2];
    drop_onto_surface(frame, lanes, places_, best);
    bool doubts = false;
    for (int i = 0; i < lanes; i += kLanes)
      doubts |= !hn::AllFalse(kFloats, hn::AndNot(fits(best, i, kClose), on_feature(i)));
    if (doubts) {
      drop_onto_surface(frame, lanes, cautious, careful);
      drop_onto_surface(frame, lanes, means, middle);
    }
    for (int i = 0; i < lanes; i += kLanes) {
      const Vectors mean = load3(means.data(), i);
      Vectors place = mean;
      const auto prefer = [&](const Dropped& candidate, float reach) HWY_ATTR {
        place = choose(fits(candidate, i, reach), load3(candidate.places.data(), i), place);
      };
      if (doubts) {
        prefer(middle, kClose);
        prefer(best, kReach);
        prefer(careful, kReach);
      }
      prefer(best, kClose);
      const Floats pull = hn::IfThenElseZero(stray(place, i) > all(0.499F), all(kPull));
      store3(choose(on_feature(i), place + from_to(place, mean) * pull, load3(places_.data(), i)),
             places_.data(), i);
    }
  }

  void drop_onto_surface(const BlockFrame& frame, int lanes, const Column3<float>& places, Dropped& dropped) {
    for (int i = 0; i < lanes; i += kLanes) aim(frame.local_point(load3(places.data(), i)), i);
    const expr::DualColumn& field = field_.run(lanes);
    for (int i = 0; i < lanes; i += kLanes) {
      const Slope slope(frame.gradient_per_cell(load3(field.slope.data(), i)));
      const Floats value = load(field.value, i);
      const Floats gap = hn::IfThenZeroElse(hn::Abs(value) <= all(probe_.noise), value * slope.run);
      const Vectors place = load3(places.data(), i);
      store(hn::Abs(gap), dropped.gaps, i);
      store3(choose(hn::Abs(gap) > all(kBulge), place + slope.normal * hn::Neg(gap), place),
             dropped.places.data(), i);
    }
  }

  const Probe& probe_;
  expr::GradientInterpreter field_;
  std::array<uint16_t, edge_key(3, 0, 0, 0)> crossing_of_;
  std::array<Terms, kMostCrossings> planes_;
  Column3<float> middles_, outwards_, places_;
  std::array<Column<float>, kTerms> terms_;
};

}  // namespace

void vertices_of(const Probe& probe, std::span<const Block> blocks, const std::array<double, 3>& origin,
                 double cell, std::span<std::array<double, 3>> vertices) {
  const auto placer = std::make_unique<Placer>(probe);
  for (const Block& block : blocks) {
    if (block.cells.empty()) continue;
    auto vertex = vertices.begin() + block.first_vertex;
    placer->place(block, [&](const Column3<float>& places, int count) HWY_ATTR {
      for (int i = 0; i < count; ++i, ++vertex) {
        for (int axis = 0; axis < 3; ++axis)
          (*vertex)[axis] = origin[axis] + cell * (block.corner[axis] + double{places[axis][i]});
      }
    });
  }
}

}  // namespace shadecast::sdf::meshing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf::meshing {

HWY_EXPORT(vertices_of);

void place_vertices(const Probe& probe, std::span<const Block> blocks, const std::array<double, 3>& origin,
                    double cell, std::span<std::array<double, 3>> vertices) {
  HWY_DYNAMIC_DISPATCH(vertices_of)(probe, blocks, origin, cell, vertices);
}

}  // namespace shadecast::sdf::meshing
#endif
