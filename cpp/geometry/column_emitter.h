// Reads and writes a batch's columns in a SIMD kernel, a vector at a time.
#pragma once

#include "geometry/emitted_rays.h"

namespace shadecast::emitted {

// A scalar in memory that the kernel also writes.
template <class T>
ValueOf<T> load_mutable_scalar(const Address& address) {
  return ValueOf<T>(emit_load(address, {kTypeOf<T>, 0, false, false}));
}

// Of the set bits of a scalar, and of the set lanes of a mask.
Ints count_bits(Longs bits);
Ints count_lanes(Mask mask);

// The lanes of one vector, in every column.
class ColumnVector {
 public:
  explicit ColumnVector(Ints vector_index)
      : index(vector_index), first_lane(vector_index * get_builder().lane_count) {}

  Floats load(const Address& column) const;
  Vec3<Floats> load3(const Address& columns) const;
  void store(const Address& column, Floats value) const;
  void store3(const Address& columns, const Vec3<Floats>& value) const;

  // For marching, so `start` is 0.
  LocalRay load_ray(const Location<LocalRays>& rays) const;
  void store_ray(const Location<LocalRays>& rays, const LocalRay& ray) const;

  // The bit at the vector's index if any lane of `mask` is set, and else 0.
  Longs get_bit_if_any(Mask mask) const;

  Ints index, first_lane;
};

// Runs `body` on the vectors whose bits are set: `group_size` at a time while more than half that many are
// left, and then one at a time. A group may repeat a vector, so `body` must load for all of it before it
// stores.
void emit_for_each_group(Longs vector_bits, int group_size,
                         const std::function<void(std::span<const ColumnVector>)>& body);

}  // namespace shadecast::emitted
