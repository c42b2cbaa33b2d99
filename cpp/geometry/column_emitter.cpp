#include "geometry/column_emitter.h"

namespace shadecast::emitted {
namespace {

constexpr int64_t kColumnBytes = sizeof(Column<float>);

}  // namespace

Ints count_bits(Longs bits) {
  return convert<int32_t>(Longs(get_builder().call_intrinsic(Type::kInt64, false, "ctpop.$", {bits.handle})));
}

Ints count_lanes(Mask mask) {
  IrBuilder& builder = get_builder();
  const std::string type = "i" + std::to_string(builder.lane_count);
  const Handle bits =
      builder.emit(Type::kMask, false,
                   "bitcast " + builder.get_typed_text(builder.broadcast(mask.handle)) + " to " + type);
  return count_bits(
      Longs(builder.emit(Type::kInt64, false, "zext " + type + " " + builder.get_text(bits) + " to i64")));
}

Floats ColumnVector::load(const Address& column) const {
  return load_lanes<float>(column.advance(first_lane.handle, sizeof(float)));
}

Vec3<Floats> ColumnVector::load3(const Address& columns) const {
  return {load(columns), load(columns + kColumnBytes), load(columns + 2 * kColumnBytes)};
}

void ColumnVector::store(const Address& column, Floats value) const {
  store_lanes<float>(column.advance(first_lane.handle, sizeof(float)), value);
}

void ColumnVector::store3(const Address& columns, const Vec3<Floats>& value) const {
  for (int axis = 0; axis < 3; ++axis) store(columns + axis * kColumnBytes, value[axis]);
}

LocalRay ColumnVector::load_ray(const Location<LocalRays>& rays) const {
  return {load3(rays.get_member(&LocalRays::origin).address),
          load3(rays.get_member(&LocalRays::direction).address),
          all(0),
          load(rays.get_member(&LocalRays::end).address),
          load(rays.get_member(&LocalRays::lead).address),
          load(rays.get_member(&LocalRays::tolerance).address),
          load_mutable_scalar<float>(rays.get_member(&LocalRays::tolerance_growth).address)};
}

void ColumnVector::store_ray(const Location<LocalRays>& rays, const LocalRay& ray) const {
  store3(rays.get_member(&LocalRays::origin).address, ray.origin);
  store3(rays.get_member(&LocalRays::direction).address, ray.direction);
  store(rays.get_member(&LocalRays::end).address, ray.end);
  store(rays.get_member(&LocalRays::lead).address, ray.skipped_distance);
  store(rays.get_member(&LocalRays::tolerance).address, ray.tolerance);
}

Longs ColumnVector::get_bit_if_any(Mask mask) const {
  return convert<int64_t>(is_any_set(mask)) << convert<int64_t>(index);
}

void emit_for_each_group(Longs vector_bits, int group_size,
                         const std::function<void(std::span<const ColumnVector>)>& body) {
  const Variable<Longs> remaining(vector_bits, false);
  emit_loop([&] {
    Longs bits = remaining.get();
    break_if(group_size == 1 ? bits == 0 : count_bits(bits) <= group_size / 2);
    std::vector<ColumnVector> group;
    Ints index;
    for (int i = 0; i < group_size; ++i) {
      const Ints lowest = convert<int32_t>(Longs(
          get_builder().call_intrinsic(Type::kInt64, false, "cttz.$", {bits.handle, Mask(false).handle})));
      index = i == 0 ? lowest : choose(bits == 0, index, lowest);
      group.emplace_back(index);
      bits = bits & (bits - 1);
    }
    remaining.set(bits);
    body(group);
  });
  if (group_size > 1) emit_for_each_group(remaining.get(), 1, body);
}

}  // namespace shadecast::emitted
