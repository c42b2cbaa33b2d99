// Moving numbers between NumPy's rows and our columns.
#include "base/rows.h"

#include <cstring>
#include <type_traits>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors of T with as many lanes as fit when they are converted to or from U.
template <class T, class U>
using Tag = hn::Rebind<T, hn::ScalableTag<std::common_type_t<T, U>>>;

template <class To, class V>
HWY_INLINE auto converted(V vector) {
  using From = hn::TFromV<V>;
  if constexpr (sizeof(To) > sizeof(From)) {
    return hn::PromoteTo(Tag<To, From>(), vector);
  } else if constexpr (sizeof(To) < sizeof(From)) {
    return hn::DemoteTo(Tag<To, From>(), vector);
  } else {
    return vector;
  }
}

// Callers go through an array a batch at a time and compute in between, which idles the hardware prefetcher.
template <bool kForWriting>
HWY_INLINE void prefetch_ahead(const void* address) {
  constexpr int kBytesAhead = 2048;
  __builtin_prefetch(static_cast<const char*>(address) + kBytesAhead, kForWriting);
}

// These two handle rows that follow each other without gaps, in whole vectors, and return how many they did.
template <int kComponents, class From, class To>
int split(const From* rows, int count, To* columns, int pitch) {
  const Tag<From, To> d;
  constexpr int kLanes = hn::MaxLanes(Tag<From, To>());
  int i = 0;
  for (; i + kLanes <= count; i += kLanes, rows += kLanes * kComponents) {
    prefetch_ahead<false>(rows);
    hn::Vec<decltype(d)> v[kComponents];
    if constexpr (kComponents == 1) v[0] = hn::LoadU(d, rows);
    if constexpr (kComponents == 2) hn::LoadInterleaved2(d, rows, v[0], v[1]);
    if constexpr (kComponents == 3) hn::LoadInterleaved3(d, rows, v[0], v[1], v[2]);
    if constexpr (kComponents == 4) hn::LoadInterleaved4(d, rows, v[0], v[1], v[2], v[3]);
    for (int c = 0; c < kComponents; ++c) {
      hn::StoreU(converted<To>(v[c]), Tag<To, From>(), columns + c * pitch + i);
    }
  }
  return i;
}

template <int kComponents, class From, class To>
int join(const From* columns, int pitch, int count, To* rows) {
  const Tag<To, From> d;
  constexpr int kLanes = hn::MaxLanes(Tag<To, From>());
  int i = 0;
  for (; i + kLanes <= count; i += kLanes, rows += kLanes * kComponents) {
    prefetch_ahead<true>(rows);
    hn::Vec<decltype(d)> v[kComponents];
    for (int c = 0; c < kComponents; ++c) {
      v[c] = converted<To>(hn::LoadU(Tag<From, To>(), columns + c * pitch + i));
    }
    if constexpr (kComponents == 1) hn::StoreU(v[0], d, rows);
    if constexpr (kComponents == 2) hn::StoreInterleaved2(v[0], v[1], d, rows);
    if constexpr (kComponents == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, rows);
    if constexpr (kComponents == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, rows);
  }
  return i;
}

// A stretch of evenly spaced rows in an array of T.
template <class T>
struct Run {
  std::byte* start;
  int64_t stride, component_stride;
  int count, components;

  T* packed() const {
    constexpr int64_t kSize = sizeof(T);
    const bool gapless = stride == components * kSize && (components == 1 || component_stride == kSize);
    const bool aligned = reinterpret_cast<uintptr_t>(start) % kSize == 0;  // NumPy does not promise it
    return gapless && aligned && components <= 4 ? reinterpret_cast<T*>(start) : nullptr;
  }

  Run component(int c) const { return {start + c * component_stride, stride, 0, count, 1}; }
};

template <class From, class To>
void read_run(const Run<From> run, To* columns, int pitch) {
  int done = 0;
  if (const From* rows = run.packed()) {
    constexpr std::array kSplit{split<1, From, To>, split<2, From, To>, split<3, From, To>,
                                split<4, From, To>};
    done = kSplit[run.components - 1](rows, run.count, columns, pitch);
    if (done == run.count) return;
  }
  for (int c = 0; c < run.components; ++c, columns += pitch) {
    const Run<From> one = run.component(c);
    From value;
    if (run.stride == 0) {
      std::memcpy(&value, one.start, sizeof value);
      std::fill_n(columns, run.count, static_cast<To>(value));
      continue;
    }
    const From* column = done == 0 ? one.packed() : nullptr;
    for (int i = column ? split<1>(column, run.count, columns, 0) : done; i < run.count; ++i) {
      if (c == 0) __builtin_prefetch(one.start + (i + 128) * run.stride);
      std::memcpy(&value, one.start + i * run.stride, sizeof value);
      columns[i] = static_cast<To>(value);
    }
  }
}

template <class From, class To>
void write_run(const Run<To> run, const From* columns, int pitch) {
  int done = 0;
  if (To* rows = run.packed()) {
    constexpr std::array kJoin{join<1, From, To>, join<2, From, To>, join<3, From, To>, join<4, From, To>};
    done = kJoin[run.components - 1](columns, pitch, run.count, rows);
  }
  for (int i = done; i < run.count; ++i) {
    for (int c = 0; c < run.components; ++c) {
      const auto value = static_cast<To>(columns[c * pitch + i]);
      std::memcpy(run.start + i * run.stride + c * run.component_stride, &value, sizeof value);
    }
  }
}

// Reads into the columns, or writes from them if they are const.
template <class T>
void transfer(const Rows& rows, int64_t first, int count, int components, T* columns, int pitch,
              int64_t offset) {
  const int64_t stride = rows.inner_axis().stride;
  rows.for_each_run(first, count, [&](const std::byte* address, int done, int length) HWY_ATTR {
    std::byte* start = const_cast<std::byte*>(address) + offset;
    const Run<float> floats{start, stride, rows.component_stride, length, components};
    const Run<double> doubles{start, stride, rows.component_stride, length, components};
    if constexpr (std::is_const_v<T>) {
      rows.is_double ? write_run(doubles, columns + done, pitch) : write_run(floats, columns + done, pitch);
    } else {
      rows.is_double ? read_run(doubles, columns + done, pitch) : read_run(floats, columns + done, pitch);
    }
  });
}

}  // namespace

void read_floats(const Rows& rows, int64_t first, int count, int components, float* columns, int pitch,
                 int64_t offset) {
  transfer(rows, first, count, components, columns, pitch, offset);
}

void read_doubles(const Rows& rows, int64_t first, int count, int components, double* columns, int pitch,
                  int64_t offset) {
  transfer(rows, first, count, components, columns, pitch, offset);
}

void write_floats(const Rows& rows, int64_t first, int count, int components, const float* columns, int pitch,
                  int64_t offset) {
  transfer(rows, first, count, components, columns, pitch, offset);
}

void write_doubles(const Rows& rows, int64_t first, int count, int components, const double* columns,
                   int pitch, int64_t offset) {
  transfer(rows, first, count, components, columns, pitch, offset);
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(read_floats);
HWY_EXPORT(read_doubles);
HWY_EXPORT(write_floats);
HWY_EXPORT(write_doubles);

void Rows::read(int64_t first, int count, int components, float* columns, int pitch, int64_t offset) const {
  HWY_DYNAMIC_DISPATCH(read_floats)(*this, first, count, components, columns, pitch, offset);
}

void Rows::read(int64_t first, int count, int components, double* columns, int pitch, int64_t offset) const {
  HWY_DYNAMIC_DISPATCH(read_doubles)(*this, first, count, components, columns, pitch, offset);
}

void Rows::write(int64_t first, int count, int components, const float* columns, int pitch,
                 int64_t offset) const {
  HWY_DYNAMIC_DISPATCH(write_floats)(*this, first, count, components, columns, pitch, offset);
}

void Rows::write(int64_t first, int count, int components, const double* columns, int pitch,
                 int64_t offset) const {
  HWY_DYNAMIC_DISPATCH(write_doubles)(*this, first, count, components, columns, pitch, offset);
}

}  // namespace shadecast
#endif
