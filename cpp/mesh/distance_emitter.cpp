// Distance as inline IR for the scalar targets: one thread searches the point tree, child by child.
#include <numbers>

#include "expr/codegen/tape_emitter.h"
#include "mesh/distance.h"
#include "mesh/point_tree.h"

namespace shadecast::mesh {
namespace {

using namespace expr::codegen;
using Node = PointTree::Node;

#include "mesh/bvh/patch-inl.h"
#include "mesh/intersect/triangle_test-inl.h"
// The distances need its Corners.
#include "mesh/intersect/triangle_distance-inl.h"

constexpr int kMaxLevels = 8;  // enough for 2^36 triangles

// It starts the table. Offsets count bytes from there.
struct alignas(64) TreeHeader {
  std::array<int64_t, kMaxLevels> level_offsets;
  int64_t clusters_offset;
  int32_t level_count, triangle_count;
};

struct DistanceRecord {
  const std::byte* tree;
  std::array<float, 3> low, high;  // of the mesh
  bool is_closed;
};

TableBytes build_tree_table(const PointTree& tree, TableMemory& memory) {
  DataWriter writer(memory);
  TreeHeader header{};
  writer.append(header);
  for (const std::vector<Node>& level : tree.levels)
    header.level_offsets.at(header.level_count++) =
        static_cast<int64_t>(writer.append_array(std::span(level)));
  if (const size_t count = tree.leaves->size(); count > 0) {
    header.clusters_offset = static_cast<int64_t>(writer.append_array(std::span(&(*tree.leaves)[0], count)));
    header.triangle_count = static_cast<int32_t>(tree.leaves->get_triangle_count());
  }
  writer.overwrite(0, header);
  return make_temporary_table(std::move(writer.bytes));
}

class TreeSearch {
 public:
  TreeSearch(const Address& table, const Vec3<Floats>& point) : table_(table), point_(point) {}

  // The index of the closest triangle, or -1 if there is none or the point is NaN.
  Ints find_closest_triangle() const {
    const Variable<Floats> best_square(kInfinity);
    const Variable<Ints> best(-1);
    const auto select_nearest = [&](Record<Node> node, Ints, Ints visited) {
      const Variable<Floats> least(best_square.get());
      const Variable<Ints> nearest(-1);
      emit_for(0, kWays, [&](Ints child) {
        emit_if(((visited >> child) & 1) == 0, [&] {
          const PatchDistance distance = compute_patch_distance(load_patch(node, child), point_);
          const Floats square = hn::Max(distance.box.x + distance.box.y + distance.box.z, distance.disc);
          nearest.set_where(square < least.get(), child);
          least.set_where(square < least.get(), square);
        });
      });
      return nearest.get();
    };
    traverse(select_nearest, [&](Ints triangle, Floats) {
      const Floats square = find_closest_to_origin(load_corners<float>(triangle)).square;
      best.set_where(square < best_square.get(), triangle);
      best_square.set_where(square < best_square.get(), square);
    });
    return best.get();
  }

  // As PointTree::side_of.
  Mask is_inside(Mask is_closed) const {
    const Variable<Floats> excess(-1.0F);
    emit_for(0, choose(point_.sum_of_magnitudes() < 4.0F, Ints(kWindingPasses.size()), Ints(0)),
             [&](Ints index) {
               Floats ratio = 0.0F, uncertainty = 0.0F;
               for (int i = 0; i < std::ssize(kWindingPasses); ++i) {
                 ratio = choose(index == i, all(kWindingPasses[i].ratio), ratio);
                 uncertainty = choose(index == i, all(kWindingPasses[i].uncertainty), uncertainty);
               }
               const Floats winding = compute_winding_number(ratio);
               excess.set(choose(is_closed, hn::Abs(winding), winding) - kWindingThreshold);
               break_if(hn::Abs(excess.get()) > uncertainty);
             });
    return excess.get() > 0.0F;
  }

  // Relative to the point.
  template <class T>
  Corners<Value<T>> load_corners(Ints triangle) const {
    const Record<Cluster> cluster{{table_.advance(get_header().get(&TreeHeader::clusters_offset).handle, 1)
                                       .advance((triangle / kWays).handle, sizeof(Cluster))}};
    const auto load_corner = [&](int corner) {
      return convert<T>(load_child(cluster.at(&Cluster::corners)[corner], triangle & (kWays - 1))) -
             convert<T>(point_);
    };
    return {load_corner(0), load_corner(1), load_corner(2)};
  }

 private:
  Record<TreeHeader> get_header() const { return {{table_}}; }

  static Vec3<Floats> load_child(Record<std::array<Ways<float>, 3>> axes, Ints child) {
    return {axes[0][child].get(), axes[1][child].get(), axes[2][child].get()};
  }

  static PatchBounds load_patch(Record<Node> node, Ints child) {
    return {load_child(node.at(&Node::low), child),    load_child(node.at(&Node::high), child),
            load_child(node.at(&Node::centre), child), load_child(node.at(&Node::axis), child),
            node.at(&Node::radius)[child].get(),       node.at(&Node::thickness)[child].get()};
  }

  // Depth first. select(node, last, visited) gives the child to enter next, or -1, from the child that was
  // entered last and the mask of all those entered. visit(triangle, rounding) gets each triangle of a leaf.
  void traverse(const std::function<Ints(Record<Node>, Ints, Ints)>& select,
                const std::function<void(Ints, Floats)>& visit) const {
    const Ints level_count = get_header().get(&TreeHeader::level_count);
    const LocalArray<Ints> visited(kMaxLevels + 1);
    const Variable<Ints> level(level_count - 1), index(0), last(-1);
    visited.set(hn::Max(level.get(), Ints(0)), 0);
    emit_loop([&] {
      break_if((level.get() == level_count) | (level_count == 0));
      const Longs offset = get_header().at(&TreeHeader::level_offsets)[level.get()].get();
      const Record<Node> node{{table_.advance(offset.handle, 1).advance(index.get().handle, sizeof(Node))}};
      const Ints child = select(node, last.get(), visited.get(level.get())),
                 entry = index.get() * kWays + child;
      const auto ascend = [&] {
        last.set(index.get() & (kWays - 1));
        index.set(index.get() / kWays);
        level.set(level.get() + 1);
      };
      const auto descend = [&] {
        last.set(-1);
        index.set(entry);
        level.set(level.get() - 1);
        visited.set(level.get(), 0);
      };
      const auto visit_leaf = [&] {
        last.set(child);
        const Ints first = entry * kWays,
                   end = hn::Min(first + kWays, get_header().get(&TreeHeader::triangle_count));
        emit_for(first, end, [&](Ints triangle) { visit(triangle, node.at(&Node::rounding)[child].get()); });
      };
      emit_if(child < 0, ascend, [&] {
        visited.set(level.get(), visited.get(level.get()) | (1 << child));
        emit_if(level.get() == 0, visit_leaf, descend);
      });
    });
  }

  Floats compute_winding_number(Floats ratio) const {
    const Variable<Floats> angle(0.0F);
    const auto select_near = [&](Record<Node> node, Ints last, Ints) {
      const Variable<Ints> near(-1);
      emit_for(last + 1, kWays, [&](Ints child) {
        const PatchBounds patch = load_patch(node, child);
        const Dipole dipole = compute_dipole(patch, node.at(&Node::area)[child].get(), point_);
        near.set_where(dipole.distance < patch.radius * ratio, child);
        break_if(near.get() >= 0);
        angle.set(angle.get() + dipole.solid_angle);
      });
      return near.get();
    };
    traverse(select_near, [&](Ints triangle, Floats rounding) {
      const SolidAngle<Floats> rounded(load_corners<float>(triangle));
      angle.set(angle.get() +
                compute_if_any(rounded.may_touch(rounding * kSolidAngleRounding), rounded.value(), [&] {
                  return convert<float>(SolidAngle<Doubles>(load_corners<double>(triangle)).value());
                }));
    });
    return angle.get() * static_cast<float>(0.25 / std::numbers::pi);
  }

  Address table_;
  Vec3<Floats> point_;
};

struct SampleArguments {
  Pointer table;
  Mask is_closed;
  Vec3<Floats> point;
};

Dual compute_signed_distance(const SampleArguments& arguments) {
  const TreeSearch search({arguments.table}, arguments.point);
  const Ints triangle = search.find_closest_triangle();
  const Floats far = hn::Abs(arguments.point.sum_of_magnitudes()) + kInfinity;  // or NaN
  return compute_if_any(triangle >= 0, Dual{far, make_zero<Vec3<Floats>>()}, [&] {
    const Corners<Doubles> corners = search.load_corners<double>(triangle);
    const ClosestPoint<Doubles> closest = find_closest_to_origin(corners);
    const Vec3<Doubles> first = corners.b - corners.a, second = corners.c - corners.a,
                        normal = first.cross(second);
    const Doubles distance = hn::Sqrt(closest.square);
    const Doubles side = choose(search.is_inside(arguments.is_closed), all_doubles(-1), all_doubles(1));
    const Vec3<Doubles> gradient =
        choose(distance < kOnSurfaceDistance, normal * (1.0 / hn::Sqrt(normal.dot(normal))),
               (corners.a + first * closest.u + second * closest.v) * (hn::Neg(side) / distance));
    return Dual{convert<float>(side * distance), convert<float>(gradient)};
  });
}

}  // namespace

bool Distance::can_emit(Target target) const { return target != Target::kSimd; }

size_t Distance::get_sample_record_size() const { return sizeof(DistanceRecord); }

void Distance::write_sample_record(const Owner&, DataWriter& writer) const {
  DistanceRecord record{};
  record.tree = static_cast<const std::byte*>(writer.memory.get_address(
      tree_, &tree_->levels, [&] { return build_tree_table(*tree_, writer.memory); }));
  Eigen::Vector3f::Map(record.low.data()) = local_bounds().min().cast<float>();
  Eigen::Vector3f::Map(record.high.data()) = local_bounds().max().cast<float>();
  record.is_closed = tree_->closed;
  writer.append(record);
}

Distance::EmittedValues Distance::emit_sample(const Address& record, const EmittedValues& in,
                                              EmittedValues* partials) const {
  const Record<DistanceRecord> data{{record}};
  const SampleArguments arguments{data.get(&DistanceRecord::tree).address.base,
                                  data.get(&DistanceRecord::is_closed),
                                  {in[0], in[1], in[2]}};
  const Dual result = call_function("compute_signed_distance", false, arguments, compute_signed_distance);
  if (partials != nullptr) *partials = {result.gradient.x, result.gradient.y, result.gradient.z};
  return {result.value};
}

Distance::EmittedIntervals Distance::emit(const Address& record, const EmittedIntervals& in) const {
  const Record<DistanceRecord> data{
      {record + (get_record_size() - DataWriter::align(sizeof(DistanceRecord)))}};
  Mask may_cross_hole = !data.get(&DistanceRecord::is_closed);
  for (int axis = 0; axis < 3; ++axis) {
    may_cross_hole = may_cross_hole & (in[axis].low <= data.at(&DistanceRecord::high)[axis].get()) &
                     (in[axis].high >= data.at(&DistanceRecord::low)[axis].get());
  }
  const Interval range = Lookup::emit(record, in)[0];
  const Floats magnitude = hn::Max(range.high, hn::Neg(range.low));
  return {choose(may_cross_hole, Interval{hn::Neg(magnitude), magnitude, range.undefined}, range)};
}

}  // namespace shadecast::mesh
