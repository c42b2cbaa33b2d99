#include "image/filters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "base/simd.h"
#include "base/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/filters.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kSpan = 512;  // pixels of a row that are worked on at once, in the first-level cache

template <class T>
constexpr float kFull = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;

// Pixels [begin, end) of row y.
struct Span {
  int y, begin, end;
  int width, height;
  Neighbourhood around;

  int size() const { return end - begin; }
  int64_t first() const { return int64_t{y} * width + begin; }

  int inside(int at, int size) const {
    return around.wrap ? (at % size + size) % size : std::clamp(at, 0, size - 1);
  }

  // The row above, this one and the row below.
  template <class T>
  std::array<const T*, 3> rows(const T* data, int channels) const {
    const int64_t pitch = int64_t{width} * channels;
    return {data + inside(y - around.reach, height) * pitch, data + y * pitch,
            data + inside(y + around.reach, height) * pitch};
  }

  // out[i] = formula(left, centre, right), which are positions in a row, for each channel of each pixel.
  template <class Out, class Formula>
  HWY_INLINE void fill(Out* out, int channels, const Formula formula) const {
    const int low = std::clamp(around.reach, begin, end), high = std::clamp(width - around.reach, low, end);
    const ptrdiff_t step = around.reach * channels, start = begin * channels, stop = high * channels;
#pragma omp simd
    for (ptrdiff_t i = low * channels; i < stop; ++i) out[i - start] = formula(i - step, i, i + step);
    for (const auto [from, to] : {std::array{begin, low}, std::array{high, end}}) {
      for (int x = from; x < to; ++x) {
        const int left = inside(x - around.reach, width), right = inside(x + around.reach, width);
        for (int c = 0; c < channels; ++c) {
          out[x * channels + c - start] =
              formula(left * channels + c, x * channels + c, right * channels + c);
        }
      }
    }
  }
};

template <class Visit>
void each_span(int width, int height, Neighbourhood around, const Visit& visit) {
  parallel_for(height, std::max(1, (1 << 17) / width), [&](int64_t top, int64_t bottom) HWY_ATTR {
    for (auto y = static_cast<int>(top); y < bottom; ++y) {
      for (int x = 0; x < width; x += kSpan)
        visit(Span{y, x, std::min(width, x + kSpan), width, height, around});
    }
  });
}

// Subtracting in the image's own type keeps the small differences of large doubles.
template <class T>
HWY_INLINE float difference(T a, T b) {
  return static_cast<float>(a - b);
}

template <class T>
void store_normals(const float* across, const float* up, int count, T* out) {
  const hn::ScalableTag<float> d;
  const hn::Rebind<T, decltype(d)> stored;
  constexpr int kLanes = hn::MaxLanes(hn::ScalableTag<float>());
  const auto half = hn::Set(d, kFull<T> / 2), one = hn::Set(d, 1);
  for (int i = 0; i < count; i += kLanes) {
    const auto x = hn::Load(d, across + i), y = hn::Load(d, up + i);
    const auto square = hn::MulAdd(x, x, hn::MulAdd(y, y, one));
    const auto known = hn::IsFinite(square);  // next to a hole, the surface is taken to be flat
    const auto scale = half / hn::Sqrt(hn::IfThenElse(known, square, one));
    const auto encoded = [&](auto component) HWY_ATTR {
      const auto value = hn::MulAdd(component, scale, half);
      if constexpr (std::is_integral_v<T>) {
        return hn::DemoteTo(stored, hn::NearestInt(value));
      } else {
        return hn::Min(hn::Max(value, hn::Zero(d)), one);
      }
    };
    T last[3 * kLanes];
    const bool whole = i + kLanes <= count;
    hn::StoreInterleaved3(encoded(hn::IfThenElseZero(known, x)), encoded(hn::IfThenElseZero(known, y)),
                          encoded(one), stored, whole ? out + 3 * i : last);
    if (!whole) std::copy_n(last, 3 * (count - i), out + 3 * i);
  }
}

// `energy` has room for four channels.
template <class T>
void sobel_energy(const Span& span, const T* data, int channels, float* energy) {
  const auto rows = span.rows(data, channels);
  span.fill(energy, channels,
            [a = rows[0], b = rows[1], c = rows[2]](ptrdiff_t l, ptrdiff_t m, ptrdiff_t r) HWY_ATTR {
              const float falling = difference(c[r], a[l]), rising = difference(a[r], c[l]);
              const float x = falling + rising + 2 * difference(b[r], b[l]),
                          y = falling - rising + 2 * difference(c[m], a[m]);
              return (x * x + y * y) * (1 / (kFull<T> * kFull<T>));
            });
}

template <int kChannels>
void sum_channels(const float* __restrict energy, int count, float* __restrict out) {
  for (int i = 0; i < count; ++i) {
    float sum = energy[kChannels * i];
    for (int c = 1; c < kChannels; ++c) sum += energy[kChannels * i + c];
    out[i] = sum;
  }
}

// On a plane, 1 / depth changes evenly across a perspective picture, and depth across an orthographic one. So
// where neither does, by Sobel's second derivative, there is a step: a floor is no edge however it recedes.
void depth_edges(const Span& span, const float* depth, float threshold, int* out) {
  const auto rows = span.rows(depth, 1);
  // A direction counts only if both its neighbours exist: clamping would make a slope look like a step.
  const float vertical = rows[1] - rows[0] == rows[2] - rows[1] ? 1 : 0;
  span.fill(out, 1,
            [=, a = rows[0], b = rows[1], c = rows[2]](ptrdiff_t l, ptrdiff_t m, ptrdiff_t r) HWY_ATTR {
              const auto bend = [&](const auto& f) HWY_ATTR {
                const float corners = f(a[l]) + f(a[r]) + f(c[l]) + f(c[r]) - 4 * f(b[m]);
                const float lean = 2 * (f(b[l]) + f(b[r]) - f(a[m]) - f(c[m]));
                return std::max(m - l == r - m ? std::abs(corners + lean) : 0,
                                vertical * std::abs(corners - lean)) /
                       4;
              };
              const float centre = std::abs(b[m]);
              const auto seen = [](float z) HWY_ATTR {
                return static_cast<int>(std::abs(z) <= std::numeric_limits<float>::max());
              };
              const int hits = seen(a[l]) + seen(a[m]) + seen(a[r]) + seen(b[l]) + seen(b[m]) + seen(b[r]) +
                               seen(c[l]) + seen(c[m]) + seen(c[r]);
              const bool uneven = bend([](float z) HWY_ATTR { return z; }) > threshold * centre;
              const bool even_inverse = bend([](float z) HWY_ATTR { return 1 / z; }) * centre <= threshold;
              return hits == 9 ? int{uneven} & int{!even_inverse} : hits;
            });
}

// Ids are names, not amounts: Sobel's sums of them could cancel.
void id_edges(const Span& span, const int32_t* ids, int* out) {
  const auto rows = span.rows(ids, 1);
  span.fill(out, 1, [a = rows[0], b = rows[1], c = rows[2]](ptrdiff_t l, ptrdiff_t m, ptrdiff_t r) HWY_ATTR {
    const int32_t id = b[m];
    return (a[l] ^ id) | (a[m] ^ id) | (a[r] ^ id) | (b[l] ^ id) | (b[r] ^ id) | (c[l] ^ id) | (c[m] ^ id) |
           (c[r] ^ id);
  });
}

}  // namespace

void run_normal_map(const Pixels& heights, bool wrap, double x_gain, double y_gain,
                    std::variant<uint8_t*, uint16_t*, float*> out) {
  each_span(heights.width, heights.height, {1, wrap}, [&](const Span& span) HWY_ATTR {
    HWY_ALIGN float across[kSpan + 16], up[kSpan + 16];
    const auto slopes = [&]<class T>(const T* data) HWY_ATTR {
      const auto rows = span.rows(data, 1);
      const auto x = static_cast<float>(x_gain / kFull<T>), y = static_cast<float>(y_gain / kFull<T>);
      span.fill(across, 1, [x, b = rows[1]](ptrdiff_t l, ptrdiff_t, ptrdiff_t r) HWY_ATTR {
        return x * difference(b[r], b[l]);
      });
      span.fill(up, 1, [y, a = rows[0], c = rows[2]](ptrdiff_t, ptrdiff_t m, ptrdiff_t) HWY_ATTR {
        return y * difference(a[m], c[m]);
      });
    };
    std::visit(slopes, heights.data);
    for (float* padding : {across + span.size(), up + span.size()}) std::fill_n(padding, 16, 0);
    std::visit([&](auto* pixels)
                   HWY_ATTR { store_normals(across, up, span.size(), pixels + 3 * span.first()); },
               out);
  });
}

void run_sobel(const Pixels& image, Neighbourhood around, bool squared, float* out) {
  each_span(image.width, image.height, around, [&](const Span& span) HWY_ATTR {
    float energy[4 * kSpan];
    float* sums = out + span.first();
    const int count = span.size();
    std::visit(
        [&](const auto* data)
            HWY_ATTR { sobel_energy(span, data, image.channels, image.channels == 1 ? sums : energy); },
        image.data);
    if (image.channels == 2) sum_channels<2>(energy, count, sums);
    if (image.channels == 3) sum_channels<3>(energy, count, sums);
    if (image.channels == 4) sum_channels<4>(energy, count, sums);
    if (squared) return;
#pragma omp simd
    for (int i = 0; i < count; ++i) sums[i] = std::sqrt(sums[i]);
  });
}

void run_edges(const EdgeSources& sources, int reach, bool* out) {
  each_span(sources.width, sources.height, {reach, false}, [&](const Span& span) HWY_ATTR {
    float energy[3 * kSpan], creases[kSpan]{};
    int steps[kSpan]{}, borders[kSpan]{};
    const int count = span.size();
    if (sources.normal != nullptr) {
      sobel_energy(span, sources.normal, 3, energy);
      sum_channels<3>(energy, count, creases);
    }
    if (sources.depth != nullptr) depth_edges(span, sources.depth, sources.depth_threshold, steps);
    if (sources.ids != nullptr) id_edges(span, sources.ids, borders);
    bool* row = out + span.first();
    const float threshold = sources.normal_threshold;
#pragma omp simd
    for (int i = 0; i < count; ++i) row[i] = (creases[i] >= threshold) | ((steps[i] | borders[i]) != 0);
  });
}

}  // namespace shadecast::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::image {

HWY_EXPORT(run_normal_map);
HWY_EXPORT(run_sobel);
HWY_EXPORT(run_edges);

void normal_map(const Pixels& heights, bool wrap, double x_gain, double y_gain,
                std::variant<uint8_t*, uint16_t*, float*> out) {
  HWY_DYNAMIC_DISPATCH(run_normal_map)(heights, wrap, x_gain, y_gain, out);
}

void sobel(const Pixels& image, Neighbourhood around, bool squared, float* out) {
  HWY_DYNAMIC_DISPATCH(run_sobel)(image, around, squared, out);
}

void edges(const EdgeSources& sources, int reach, bool* out) {
  HWY_DYNAMIC_DISPATCH(run_edges)(sources, reach, out);
}

}  // namespace shadecast::image
#endif
