#include "compute/gather.h"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::compute::HWY_NAMESPACE {
namespace {

template <class Stored, int kChannels, class T>
void fetch(const Rows& rows, const Column<double>& offsets, Column<T>* __restrict out, int lanes) {
  constexpr int64_t kSize = sizeof(Stored), kElement = kChannels * kSize;
  const std::byte* data = rows.data;
  const int64_t step = kChannels == 1 ? kSize : rows.component_stride;
  const auto value_at = [](const std::byte* address) HWY_ATTR {
    Stored value;
    std::memcpy(&value, address, sizeof value);
    return static_cast<T>(value);
  };
  for (int first = 0; first < lanes; first += kWidestVector) {
    // A filter's neighbouring pixels read neighbouring elements, which load as whole vectors.
    double scatter = 0;
#pragma omp simd reduction(+ : scatter)
    for (int i = 0; i < kWidestVector; ++i)
      scatter += __builtin_fabs(offsets[first + i] - offsets[first] - i * double{kElement});
    if (scatter == 0 && step == kSize) {
      const std::byte* run = data + static_cast<int64_t>(offsets[first]);
#pragma omp simd
      for (int i = 0; i < kWidestVector; ++i) {
        for (int c = 0; c < kChannels; ++c) out[c][first + i] = value_at(run + i * kElement + c * kSize);
      }
      continue;
    }
    for (int i = first; i < first + kWidestVector; ++i) {
      const std::byte* element = data + static_cast<int64_t>(offsets[i]);
      for (int c = 0; c < kChannels; ++c) out[c][i] = value_at(element + c * step);
    }
  }
}

template <class Stored, class T>
constexpr std::array kFetch{fetch<Stored, 1, T>, fetch<Stored, 2, T>, fetch<Stored, 3, T>,
                            fetch<Stored, 4, T>};

// Offsets are summed in double, which holds them exactly and, unlike int64, multiplies in SIMD everywhere.
template <class T>
void gather(const Table& table, const Column<T>* in, Column<T>* out, int count) {
  const int lanes = padded(count);
  Column<double> offsets;
  std::fill_n(offsets.begin(), lanes, 0);
  for (const Rows::Axis& axis : table.rows.axes) {
    const auto last = static_cast<double>(axis.size - 1), stride = static_cast<double>(axis.stride);
    const T* indices = (in++)->data();
#pragma omp simd
    for (int i = 0; i < lanes; ++i) {
      const double index = indices[i] > 0 ? indices[i] : 0;
      offsets[i] += __builtin_floor(index < last ? index : last) * stride;
    }
  }
  (table.rows.is_double ? kFetch<double, T> : kFetch<float, T>)[table.channels - 1](table.rows, offsets, out,
                                                                                    lanes);
}

}  // namespace

void gather_floats(const Table& table, const Column<float>* in, Column<float>* out, int count) {
  gather(table, in, out, count);
}

void gather_doubles(const Table& table, const Column<double>* in, Column<double>* out, int count) {
  gather(table, in, out, count);
}

}  // namespace shadecast::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::compute {

HWY_EXPORT(gather_floats);
HWY_EXPORT(gather_doubles);

namespace {

thread_local std::span<const Table> current_tables;

[[noreturn]] void refuse() { throw std::invalid_argument("a kernel's lookup was used outside that kernel"); }

const Table& table_of(const Gather& gather) {
  if (gather.number >= std::ssize(current_tables)) refuse();
  const Table& table = current_tables[gather.number];
  if (std::ssize(table.rows.axes) != gather.inputs || table.channels != gather.outputs) refuse();
  return table;
}

}  // namespace

Gather::Gather(int array_number, int axes, int channels)
    : PreciseFunction(axes, channels), number(array_number) {
  if (array_number < 0 || axes < 1 || axes > kMostAxes || channels < 1 || channels > 4) {
    throw std::invalid_argument("a lookup is malformed");
  }
}

void Gather::run(const Column<float>* in, Column<float>* out, int count) const {
  HWY_DYNAMIC_DISPATCH(gather_floats)(table_of(*this), in, out, count);
}

void Gather::run(const Column<double>* in, Column<double>* out, int count) const {
  HWY_DYNAMIC_DISPATCH(gather_doubles)(table_of(*this), in, out, count);
}

void Gather::run(const expr::DualColumn* in, expr::DualColumn* out, int count) const {
  std::array<Column<float>, kMostAxes> indices, previous, current, next;
  for (int axis = 0; axis < inputs; ++axis) indices[axis] = in[axis].value;
  run(indices.data(), current.data(), count);
  for (int channel = 0; channel < outputs; ++channel) out[channel] = {current[channel], {}};
  const auto select = [](bool condition, float a, float b) { return condition ? a : b; };
  for (int axis = 0; axis < inputs; ++axis) {
    for (const float step : {-1.0F, 1.0F}) {
      for (int i = 0; i < padded(count); ++i) indices[axis][i] = in[axis].value[i] + step;
      run(indices.data(), (step < 0 ? previous : next).data(), count);
    }
    indices[axis] = in[axis].value;
    for (int channel = 0; channel < outputs; ++channel) {
      for (int component = 0; component < 3; ++component) {
        for (int i = 0; i < padded(count); ++i) {
          out[channel].slope[component][i] +=
              compute_array_tangent(in[axis].slope[component][i], previous[channel][i], current[channel][i],
                                    next[channel][i], select);
        }
      }
    }
  }
}

// Only fields use intervals.
void Gather::run(const expr::IntervalColumn*, expr::IntervalColumn*, int) const { refuse(); }

TableScope::TableScope(std::span<const Table> tables) : outer_(std::exchange(current_tables, tables)) {}
TableScope::~TableScope() { current_tables = outer_; }

}  // namespace shadecast::compute
#endif
