// Blending layers front to back, and turning sums of samples into a pixel. Included for Highway's vectors and
// for emitted code.

struct Premultiplied {
  Vec3<Floats> color;
  Floats alpha;
};

// A NaN or a negative density absorbs nothing.
HWY_INLINE Floats compute_optical_depth(Floats density, Floats thickness) {
  const Floats depth = density * thickness;
  return hn::Min(hn::IfThenElseZero(depth > all(0), depth), all(50));
}

// 1 - transmittance, where transmittance is exp(-optical_depth). A series avoids cancellation in thin slices.
HWY_INLINE Floats compute_opacity(Floats optical_depth, Floats transmittance) {
  Floats series = all(1);
  for (int term = 7; term > 1; --term)
    series = all(1) - series * optical_depth * all(1 / static_cast<float>(term));
  return hn::IfThenElse(optical_depth < all(0.25F), optical_depth * series, all(1) - transmittance);
}

// `alpha` is the layer's straight alpha.
HWY_INLINE Premultiplied add_layer_behind(const Premultiplied& front, const Vec3<Floats>& color,
                                          Floats alpha) {
  const Floats weight = (all(1) - front.alpha) * alpha;
  return {front.color + color * weight, front.alpha + weight};
}

// Adds one sample to a pixel's `sum`: its `layers`, over an opaque `color` where it is `covered`.
HWY_INLINE Premultiplied add_sample(const Premultiplied& sum, const Premultiplied& layers, Mask covered,
                                    const Vec3<Floats>& color) {
  return {sum.color + choose(covered, layers.color + color * (all(1) - layers.alpha), layers.color),
          sum.alpha + hn::IfThenElse(covered, all(1), layers.alpha)};
}

// Straight RGBA over a background, which is straight too.
HWY_INLINE std::array<Floats, 4> resolve_pixel(const Premultiplied& sum, Floats sample_count,
                                               Record<std::array<float, 4>> background) {
  const Floats behind = (sample_count - sum.alpha) * background[3].get(), weight = sum.alpha + behind;
  const auto resolve = [&](Floats mean, int channel) HWY_ATTR {
    return hn::IfThenElse(sum.alpha > all(0), mean, background[channel].get());
  };
  const Vec3<Floats> total = sum.color + background.get() * behind;
  return {resolve(total.x / weight, 0), resolve(total.y / weight, 1), resolve(total.z / weight, 2),
          resolve(weight / sample_count, 3)};
}
