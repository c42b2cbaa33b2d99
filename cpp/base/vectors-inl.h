// Short names for Highway's vectors over columns. Highway includes this once for each target.
#if defined(SHADECAST_BASE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_BASE_VECTORS_INL_H
#undef SHADECAST_BASE_VECTORS_INL_H
#else
#define SHADECAST_BASE_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "base/batch.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::vectors::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<int32_t> kInts;
inline constexpr hn::ScalableTag<double> kDoubles;
using Floats = hn::Vec<decltype(kFloats)>;
using Doubles = hn::Vec<decltype(kDoubles)>;
using Ints = hn::Vec<decltype(kInts)>;
using Mask = hn::Mask<hn::ScalableTag<float>>;
inline constexpr int kLanes = hn::MaxLanes(kFloats), kDoubleLanes = hn::MaxLanes(kDoubles);

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Doubles all_doubles(double value) { return hn::Set(kDoubles, value); }

template <class T>
HWY_INLINE auto load(const Column<T>& column, ptrdiff_t lane) {
  return hn::Load(hn::ScalableTag<T>(), column.data() + lane);
}

HWY_INLINE Doubles load_doubles(const Column<float>& column, ptrdiff_t lane) {
  return hn::PromoteTo(kDoubles,
                       hn::Load(hn::Rebind<float, hn::ScalableTag<double>>(), column.data() + lane));
}

// Doubles are rounded if the column holds floats.
template <class Vector, class T>
HWY_INLINE void store(Vector value, Column<T>& column, ptrdiff_t lane) {
  if constexpr (std::is_same_v<Vector, Doubles> && std::is_same_v<T, float>) {
    constexpr hn::Rebind<float, hn::ScalableTag<double>> kHalf;
    hn::Store(hn::DemoteTo(kHalf, value), kHalf, column.data() + lane);
  } else {
    hn::Store(value, hn::ScalableTag<T>(), column.data() + lane);
  }
}

template <class Vector, class T>
HWY_INLINE void update(Mask where, Vector value, Column<T>& column, ptrdiff_t lane) {
  store(hn::IfThenElse(hn::RebindMask(hn::ScalableTag<T>(), where), value, load(column, lane)), column, lane);
}

// A bit for each lane, from bit `first` on.
template <class Tag>
HWY_INLINE unsigned bits_of(Tag tag, hn::Mask<Tag> mask, int first) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(tag, mask, bytes);
  return (bytes[0] | unsigned{bytes[1]} << 8) << first;
}
HWY_INLINE unsigned bits_of(Mask mask, int first) { return bits_of(kFloats, mask, first); }

// These ignore a NaN in `candidate`, on every processor.
template <class Vector>
HWY_INLINE Vector at_least(Vector value, Vector candidate) {
  return hn::Max(candidate, value);
}
template <class Vector>
HWY_INLINE Vector at_most(Vector value, Vector candidate) {
  return hn::Min(candidate, value);
}

#include "base/vec3-inl.h"

template <class T>
HWY_INLINE auto load3(const Column<T>* columns, ptrdiff_t lane) {
  return Vec3<decltype(load(*columns, lane))>{load(columns[0], lane), load(columns[1], lane),
                                              load(columns[2], lane)};
}

template <class Vector, class T>
HWY_INLINE void store3(const Vec3<Vector>& value, Column<T>* columns, ptrdiff_t lane) {
  store(value.x, columns[0], lane);
  store(value.y, columns[1], lane);
  store(value.z, columns[2], lane);
}

template <class Condition, class Vector>
HWY_INLINE Vec3<Vector> choose(Condition condition, const Vec3<Vector>& a, const Vec3<Vector>& b) {
  return {hn::IfThenElse(condition, a.x, b.x), hn::IfThenElse(condition, a.y, b.y),
          hn::IfThenElse(condition, a.z, b.z)};
}

template <class T>
HWY_INLINE auto broadcast3(T x, T y, T z) {
  constexpr hn::ScalableTag<T> kTag;
  return Vec3<hn::Vec<decltype(kTag)>>{hn::Set(kTag, x), hn::Set(kTag, y), hn::Set(kTag, z)};
}

// compute() if any lane of `mask` is set, and else `fallback`. Lanes are not masked.
template <class Result, class Compute>
HWY_INLINE Result compute_if_any(Mask mask, const Result& fallback, const Compute& compute) {
  return hn::AllFalse(kFloats, mask) ? fallback : compute();
}

template <class T>
using Table = const T*;

// Where a struct is, for base/record-inl.h.
template <class T>
struct Location {
  const T* address;

  template <class Member, class Owner>
  HWY_INLINE Location<Member> get_member(Member Owner::* member) const {
    return {&(address->*member)};
  }

  template <class Element>
  HWY_INLINE Location<Element> get_element(int index) const {
    return {&(*address)[index]};
  }

  HWY_INLINE auto load() const {
    if constexpr (std::is_pointer_v<T>) {
      return *address;
    } else if constexpr (std::is_integral_v<T>) {
      return hn::Set(kInts, static_cast<int32_t>(*address));
    } else {
      return hn::Set(hn::ScalableTag<T>(), *address);
    }
  }
};

#include "base/record-inl.h"

template <class T>
HWY_INLINE Record<T> make_record(const T& data) {
  return {{&data}};
}

}  // namespace shadecast::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
