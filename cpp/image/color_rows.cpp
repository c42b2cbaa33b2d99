// Colour conversion of arrays of any layout: whatever has gaps goes through a small packed buffer.
#include <array>
#include <cstring>

#include "base/threads.h"
#include "image/color.h"

namespace shadecast::image {
namespace {

constexpr int kPixelsPerBuffer = 512;
constexpr int64_t kPiece = 128 * kPixelsPerBuffer;

struct Layout {
  std::byte* start;
  int64_t pixel_stride, channel_stride;
};

template <int kSize, int kChannels>
void copy_pixels(Layout from, Layout to, int count) {
  for (int i = 0; i < count; ++i, from.start += from.pixel_stride, to.start += to.pixel_stride) {
    for (int c = 0; c < kChannels; ++c) {
      std::memcpy(to.start + c * to.channel_stride, from.start + c * from.channel_stride, kSize);
    }
  }
}

template <int kSize>
constexpr std::array kCopies{copy_pixels<kSize, 1>, copy_pixels<kSize, 2>, copy_pixels<kSize, 3>,
                             copy_pixels<kSize, 4>};

// One side of a conversion.
class Pixels {
 public:
  Pixels(const Rows& rows, Element element, int channels)
      : rows_(rows), size_(size_of(element)), channels_(channels) {}

  // Where the pixels are, if they lie next to each other and are aligned.
  std::byte* packed(int64_t first, int count) const {
    const Rows::Axis inner = rows_.inner_axis();
    const bool gapless = inner.stride == size_ * channels_ && first % inner.size + count <= inner.size &&
                         (channels_ == 1 || rows_.component_stride == size_);
    auto* start = const_cast<std::byte*>(rows_.row(first));
    return gapless && reinterpret_cast<uintptr_t>(start) % size_ == 0 ? start : nullptr;
  }

  void copy(int64_t first, int count, std::byte* buffer, bool into_buffer) const {
    const auto copy_run = (size_ == 1 ? kCopies<1> : size_ == 4 ? kCopies<4> : kCopies<8>)[channels_ - 1];
    rows_.for_each_run(first, count, [&](const std::byte* start, int done, int length) {
      const Layout array{const_cast<std::byte*>(start), rows_.inner_axis().stride, rows_.component_stride};
      const Layout buffered{buffer + done * size_ * channels_, size_ * channels_, size_};
      into_buffer ? copy_run(array, buffered, length) : copy_run(buffered, array, length);
    });
  }

 private:
  const Rows& rows_;
  int size_, channels_;
};

}  // namespace

void convert_colors(const ColorConversion& conversion, const Rows& source, const Rows& destination,
                    int64_t pixels) {
  const Pixels from(source, conversion.from, conversion.channels);
  const Pixels to(destination, conversion.to, conversion.channels);
  parallel_for(pixels, kPiece, [&](int64_t first, int64_t end) {
    alignas(64) std::byte buffers[2][kPixelsPerBuffer * 4 * sizeof(double)];
    const bool both_packed = from.packed(first, end - first) && to.packed(first, end - first);
    for (const int64_t step = both_packed ? kPiece : kPixelsPerBuffer; first < end; first += step) {
      const int count = std::min(step, end - first);
      const std::byte* input = from.packed(first, count);
      std::byte* output = to.packed(first, count);
      if (!input) from.copy(first, count, buffers[0], true);
      convert_colors(conversion, input ? input : buffers[0], output ? output : buffers[1], count);
      if (!output) to.copy(first, count, buffers[1], false);
    }
  });
}

}  // namespace shadecast::image
