#include "texture/texture.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/local_rays.h"
#include "base/simd.h"
#include "base/threads.h"
#include "image/color.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "texture/texture.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/quads-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "texture/filter-inl.h"

struct Taps {
  std::array<Column<int32_t>, 8> start;
  std::array<Column<float>, 8> weight;
};

template <int kTaps, bool kByAlpha, class T>
HWY_INLINE void blend(const T* values, const Taps& taps, int lanes, Quads& quads) {
  for (int i = 0; i < lanes; ++i) {
    TexelMean<T, kByAlpha> mean;
    for (int tap = 0; tap < kTaps; ++tap)
      mean.add(load_quad(values + taps.start[tap][i]), kTaps == 1 ? 1 : taps.weight[tap][i]);
    quads.set(i, mean.get_result() / kFullScale<T>);
  }
}

template <class T>
void sample_from(const Texture& texture, const T* values, const Column<float>* in, Column<float>* out,
                 int count) {
  const int lanes = padded(count);
  const MipLayout mip_layout = texture.get_layout();
  const Record<MipLayout> layout = make_record(mip_layout);
  const Sampler sampler = texture.sampler;
  const auto level_at = [&](int i) HWY_ATTR { return clamp_level(layout, load(in[2], i)); };
  bool magnified = true;
  for (int i = 0; i < lanes; i += kLanes) magnified &= hn::AllFalse(kFloats, level_at(i) > all(0));
  Taps taps;
  for (int i = 0; i < lanes; i += kLanes) {
    const Floats level = level_at(i), finer = hn::Floor(level);
    for (int first_tap = 0; first_tap < (magnified ? 4 : 8); first_tap += 4) {
      visit_taps(layout, sampler, texture.outputs, load(in[0], i), load(in[1], i),
                 first_tap == 0 ? finer : hn::Ceil(level),
                 first_tap == 0 ? all(1) - (level - finer) : level - finer,
                 [&](int corner, Ints start, Floats weight) HWY_ATTR {
                   store(start, taps.start[first_tap + corner], i);
                   store(weight, taps.weight[first_tap + corner], i);
                 });
    }
    // Neighbouring lanes mostly share cache lines, so a few requests bring nearly all of them.
    for (int lane = i; lane < i + kLanes; lane += 3) {
      for (int tap = 0; tap < (magnified ? 4 : 8); tap += 2)
        __builtin_prefetch(values + taps.start[tap + lane % 2][lane]);
    }
  }
  Quads quads;
  if (texture.sampler.filter == Filter::kNearest) {
    blend<1, false>(values, taps, lanes, quads);
  } else if (texture.sampler.by_alpha) {
    magnified ? blend<4, true>(values, taps, lanes, quads) : blend<8, true>(values, taps, lanes, quads);
  } else {
    magnified ? blend<4, false>(values, taps, lanes, quads) : blend<8, false>(values, taps, lanes, quads);
  }
  quads.transpose(count, texture.outputs, out);
}

// What a texel of a smaller level covers along one axis: two texels, or parts of three where the size is odd.
struct Footprint {
  int first, count;
  std::array<float, 3> weights;

  HWY_INLINE Footprint(int index, int size) : first(2 * index), count(size == 1 ? 1 : 2 + size % 2) {
    const auto share = [size](int parts) { return static_cast<float>(parts) / static_cast<float>(size); };
    const int half = size / 2;
    weights = {count == 3 ? share(half - index) : count == 2 ? 0.5F : 1, share(half), share(index + 1)};
  }
};

template <bool kByAlpha, class T>
void halve_row(const T* from, int width, int height, int channels, int row, T* to) {
  const Footprint rows(row, height);
  for (int x = 0; x < std::max(1, width / 2); ++x) {
    const Footprint columns(x, width);
    TexelMean<T, kByAlpha> mean;
    for (int j = 0; j < rows.count; ++j) {
      for (int i = 0; i < columns.count; ++i) {
        const T* texel = from + (int64_t{rows.first + j} * width + columns.first + i) * channels;
        std::array<T, 4> last{};
        // A whole quad would reach past this level's end, into texels that another thread is writing.
        if (rows.first + j == height - 1 || width < 4)
          texel = std::copy_n(texel, channels, last.data()) - channels;
        mean.add(load_quad(texel), rows.weights[j] * columns.weights[i]);
      }
    }
    const Quad result = mean.get_result() + (std::is_integral_v<T> ? 0.5F : 0.0F);
    for (int channel = 0; channel < channels; ++channel) *to++ = static_cast<T>(result[channel]);
  }
}

}  // namespace

void sample_texture(const Texture& texture, const Column<float>* in, Column<float>* out, int count) {
  std::visit([&](const auto& values) { sample_from(texture, values.data(), in, out, count); },
             texture.texels.values);
}

void compute_slopes(const Texture& texture, const Column<float>* in, Column<float>* partials, int count) {
  for (int axis = 0; axis < 2; ++axis) {
    const Floats size = all(static_cast<float>(axis == 0 ? texture.texels.width : texture.texels.height));
    std::array<std::array<Column<float>, Texture::kMost>, 2> ends;
    Column3<float> point{in[0], in[1], in[2]};
    for (int side = 0; side < 2; ++side) {
      for (int i = 0; i < padded(count); i += kLanes)
        store(get_box_end(load(in[axis], i), size, side == 0 ? -1 : 1), point[axis], i);
      sample_texture(texture, point.data(), ends[side].data(), count);
    }
    for (int output = 0; output < texture.outputs; ++output) {
      for (int i = 0; i < padded(count); i += kLanes) {
        store(compute_box_slope(load(ends[0][output], i), load(ends[1][output], i), size),
              partials[output * 3 + axis], i);
      }
    }
  }
  for (int output = 0; output < texture.outputs; ++output) partials[output * 3 + 2] = {};
}

// Fills in one row of the level after `level`.
void shrink_row(Texture& texture, int level, int row) {
  const int width = std::max(1, texture.texels.width >> level),
            height = std::max(1, texture.texels.height >> level);
  const int channels = texture.texels.channels,
            start = texture.starts[level + 1] + row * std::max(1, width / 2) * channels;
  std::visit(
      [&]<class T>(std::vector<T>& values) {
        (texture.sampler.by_alpha ? halve_row<true, T> : halve_row<false, T>)(&values[texture.starts[level]],
                                                                              width, height, channels, row,
                                                                              &values[start]);
      },
      texture.texels.values);
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(sample_texture);
HWY_EXPORT(compute_slopes);
HWY_EXPORT(shrink_row);

std::vector<uint16_t> widened(std::span<const uint8_t> bytes, int channels, bool srgb) {
  std::array<uint8_t, 256> every{};
  std::iota(every.begin(), every.end(), 0);
  std::array<float, 256> linear{};
  image::convert_colors({image::Element::kByte, image::Element::kFloat, image::Transfer::kToLinear},
                        every.data(), linear.data(), every.size());
  std::array<std::array<uint16_t, 256>, 4> tables{};
  for (int channel = 0; channel < channels; ++channel) {
    for (const int byte : every)
      tables[channel][byte] = srgb && channel < 3 ? std::lround(linear[byte] * 65535) : byte * 257;
  }
  std::vector<uint16_t> values;
  values.reserve(bytes.size() + bytes.size() / 3 + 4096);  // room for the mip levels of most images
  values.resize(bytes.size());
  parallel_for(std::ssize(bytes) / channels, 1 << 16, [&](int64_t begin, int64_t end) {
    for (int64_t at = begin * channels; at < end * channels; at += channels) {
      for (int channel = 0; channel < channels; ++channel)
        values[at + channel] = tables[channel][bytes[at + channel]];
    }
  });
  return values;
}

Texture::Variation Texture::measure(const Texels& image, const Sampler& chosen) {
  return std::visit(
      [&]<class T>(const std::vector<T>& values) {
        const int64_t size = std::ssize(values), row = int64_t{image.width} * image.channels;
        const auto largest_step = [&](int64_t stride, int64_t first, int64_t end) {
          T most = 0;
#pragma omp simd reduction(max : most)
          for (int64_t i = first; i < end; ++i) {
            const T a = values[i], b = values[i + stride];
            most = std::max<T>(most, std::max(a, b) - std::min(a, b));
          }
          return static_cast<float>(most);
        };
        T low = values[0], high = values[0];
#pragma omp simd reduction(min : low) reduction(max : high)
        for (int64_t i = 0; i < size; ++i) low = std::min(low, values[i]), high = std::max(high, values[i]);
        const float unit = std::is_integral_v<T> ? 1.0F / 65535 : 1;
        Variation found{low * unit, high * unit, kInfinity};
        if (std::ranges::count(chosen.wrap, Wrap::kBorder) > 0) {
          return Variation{std::min(found.low, 0.0F), std::max(found.high, 0.0F), kInfinity};
        }
        if (chosen.filter == Filter::kNearest || chosen.by_alpha) return found;
        // A repeating texture also steps from each edge to the opposite one.
        float across = 0, down = largest_step(row, 0, size - row);
        if (chosen.wrap[1] == Wrap::kRepeat) down = std::max(down, largest_step(size - row, 0, row));
        for (int64_t first = 0, last = row - image.channels; first < size; first += row) {
          across = std::max(across, largest_step(image.channels, first, first + last));
          if (chosen.wrap[0] == Wrap::kRepeat)
            across = std::max(across, largest_step(last, first, first + image.channels));
        }
        found.steepest =
            std::hypot(across * image.width * unit, down * image.height * unit, found.high - found.low);
        return found;
      },
      image.values);
}

Texture::Texture(Texels&& image, const Sampler& chosen)
    : Texture(measure(image, chosen), std::move(image), chosen) {}

Texture::Texture(const Variation& variation, Texels&& image, const Sampler& chosen)
    : Lookup(3, image.channels, expr::LookupBounds{variation.steepest, variation.low, variation.high}),
      texels(std::move(image)),
      sampler(chosen),
      starts{0} {
  const int levels =
      sampler.filter == Filter::kMipmap ? std::ilogb(std::max(texels.width, texels.height)) + 1 : 1;
  for (int level = 0; level < levels; ++level) {
    starts.push_back(starts.back() + std::max(1, texels.width >> level) *
                                         std::max(1, texels.height >> level) * texels.channels);
  }
  std::visit(
      [&](auto& values) {
        values.reserve(starts.back() + 4);
        values.resize(starts.back() + 4);
      },
      texels.values);
  for (int level = 0; level + 1 < levels; ++level) {
    parallel_for(std::max(1, texels.height >> (level + 1)), 32, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        HWY_DYNAMIC_DISPATCH(shrink_row)(*this, level, static_cast<int>(row));
    });
  }
}

void Texture::sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const {
  HWY_DYNAMIC_DISPATCH(sample_texture)(*this, in, out, count);
  if (partials != nullptr) HWY_DYNAMIC_DISPATCH(compute_slopes)(*this, in, partials, count);
}

}  // namespace shadecast
#endif
