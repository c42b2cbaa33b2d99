// Texture filtering: which texels a sample reads, and their weighted mean. This is included inside a
// namespace that defines the vectors and Quad, once for each of Highway's targets and once for values that
// emit IR.

// The stored value that stands for 1.
template <class T>
constexpr float kFullScale = std::is_integral_v<T> ? 65535 : 1;

// A weighted mean of texels, whose weights sum to 1. Scalar is the type of a Quad's components.
template <class T, bool kByAlpha, class Scalar = float>
struct TexelMean {
  static constexpr float kMinAlpha = 1e-5F * kFullScale<T>;  // so that a transparent area keeps its colour

  Quad sum{0.0F, 0.0F, 0.0F, 0.0F};
  Scalar alpha = 0.0F;

  HWY_INLINE void add(const Quad& texel, Scalar weight) {
    if constexpr (kByAlpha) {
      sum = multiply_add(Quad{texel[0], texel[1], texel[2], 1.0F}, weight * (texel[3] + kMinAlpha), sum);
      alpha += weight * texel[3];
    } else {
      sum = multiply_add(texel, weight, sum);
    }
  }

  HWY_INLINE Quad get_result() const {
    if constexpr (!kByAlpha) return sum;
    const Quad color = sum / sum[3];
    return Quad{color[0], color[1], color[2], alpha};
  }
};

// The two texels around a coordinate, and the second one's weight. One beyond a border is negative.
struct TexelPair {
  Floats first, second, weight;
};

HWY_INLINE TexelPair find_texel_pair(Floats coordinate, Floats size, Wrap wrap, bool nearest) {
  Floats at = hn::IfThenElseZero(hn::IsFinite(coordinate), coordinate);
  if (wrap == Wrap::kRepeat) at = at - hn::Floor(at);
  if (wrap == Wrap::kMirror) at = hn::Abs(at - all(2) * hn::Round(at * all(0.5F)));
  const Floats x = hn::MulSub(hn::Min(hn::Max(at, all(-1)), all(2)), size, all(nearest ? 0 : 0.5F));
  const Floats first = hn::Floor(x), last = size - all(1);
  const auto wrap_index = [&](Floats index) HWY_ATTR {
    if (wrap == Wrap::kBorder) return hn::IfThenElse(index > last, all(-1), index);
    if (wrap != Wrap::kRepeat || nearest) return hn::Min(hn::Max(index, all(0)), last);
    return hn::IfThenElse(index < all(0), last, hn::IfThenZeroElse(index > last, index));
  };
  return {wrap_index(first), wrap_index(first + all(1)), x - first};
}

HWY_INLINE Floats clamp_level(const Record<MipLayout>& layout, Floats level) {
  return hn::Min(layout.get(&MipLayout::coarsest_level), hn::IfThenElseZero(level > all(0), level));
}

// Calls visit(corner, index of the texel's first channel, weight) for the four texels around (u, v) in the
// integer `level`. Their weights sum to `level_weight`. Nearest filtering reads corner 0 alone.
template <class Visit>
HWY_INLINE void visit_taps(const Record<MipLayout>& layout, const Sampler& sampler, int channels, Floats u,
                           Floats v, Floats level, Floats level_weight, const Visit& visit) {
  const Ints index = hn::ConvertTo(kInts, level), one = hn::Set(kInts, 1);
  const Ints width = hn::Max(layout.get(&MipLayout::width) >> index, one),
             height = hn::Max(layout.get(&MipLayout::height) >> index, one);
  const bool nearest = sampler.filter == Filter::kNearest;
  const TexelPair x = find_texel_pair(u, hn::ConvertTo(kFloats, width), sampler.wrap[0], nearest),
                  y = find_texel_pair(v, hn::ConvertTo(kFloats, height), sampler.wrap[1], nearest);
  const Ints start = sampler.filter == Filter::kMipmap
                         ? hn::GatherIndex(kInts, layout.get(&MipLayout::level_starts), index)
                         : hn::Zero(kInts);
  const bool has_border = sampler.wrap[0] == Wrap::kBorder || sampler.wrap[1] == Wrap::kBorder;
#pragma GCC unroll 4
  for (int corner = 0; corner < 4; ++corner) {
    const bool right = corner % 2 == 1, above = corner / 2 == 1;
    const Ints column = hn::ConvertTo(kInts, right ? x.second : x.first),
               row = hn::ConvertTo(kInts, above ? y.second : y.first);
    Ints texel = start + ((height - one - row) * width + column) * hn::Set(kInts, channels);
    if (has_border)
      texel =
          hn::IfThenElse(hn::Min(column, row) < hn::Zero(kInts), layout.get(&MipLayout::border_start), texel);
    visit(corner, texel,
          level_weight * (right ? x.weight : all(1) - x.weight) * (above ? y.weight : all(1) - y.weight));
  }
}

// A texture's slope is that of its image smoothed by a box filter one texel wide, so that a surface displaced
// by it has no facets. That is the difference of the samples at the box's ends: `side` is -1 or 1.
HWY_INLINE Floats get_box_end(Floats coordinate, Floats size, float side) {
  return coordinate + all(0.5F * side) / size;
}
HWY_INLINE Floats compute_box_slope(Floats low, Floats high, Floats size) { return (high - low) * size; }
