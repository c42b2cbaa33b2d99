// Images that a graph can sample, with their mip levels.
#pragma once

#include <variant>

#include "expr/function.h"

namespace shadecast {

enum class Filter { kNearest, kBilinear, kMipmap };
enum class Wrap { kRepeat, kClamp, kMirror, kBorder };

struct Sampler {
  Filter filter;
  std::array<Wrap, 2> wrap;  // along u and v
  bool by_alpha;             // of four channels, the first three are averaged in proportion to the last
};

// Linear values, row 0 on top. Integers stand for 0 to 1; 16 bits tell all of sRGB's bytes apart.
struct Texels {
  int width, height, channels;
  std::variant<std::vector<uint16_t>, std::vector<float>> values;
};

// Where the levels are among a texture's values.
struct MipLayout {
  const int32_t* level_starts;
  int32_t width, height;  // of level 0
  int32_t border_start;   // of a texel of zeros
  float coarsest_level;
};

// With `srgb`, the first three channels are decoded.
std::vector<uint16_t> widened(std::span<const uint8_t> bytes, int channels, bool srgb);

// Its inputs are u, v and the mip level, and it has an output for each channel. v = 0 is the bottom.
class Texture final : public expr::Lookup {
 public:
  Texture(Texels&& image, const Sampler& chosen);

  void sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const override;

  bool can_emit(expr::codegen::Target) const override { return true; }
  std::string get_structure() const override;
  size_t get_sample_record_size() const override;
  void write_sample_record(const Owner& owner, expr::codegen::DataWriter& writer) const override;
  EmittedValues emit_sample(const expr::codegen::Address& record, const EmittedValues& in,
                            EmittedValues* partials) const override;

  MipLayout get_layout() const {
    return {starts.data(), texels.width, texels.height, starts.back(), static_cast<float>(starts.size() - 2)};
  }

  Texels texels;  // every level in turn, each half the size of the last, and then four zeros
  Sampler sampler;
  std::vector<int32_t> starts;  // of each level, and of the zeros

 private:
  struct Variation {
    float low, high, steepest;
  };

  Texture(const Variation& variation, Texels&& image, const Sampler& chosen);
  static Variation measure(const Texels& image, const Sampler& chosen);
};

}  // namespace shadecast
