#include "render/compositing.h"

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/compositing.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"
// and then the rest.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "render/compositing-inl.h"

HWY_INLINE Premultiplied load_sum(const Rgba& sum, int lane) {
  return {load3(sum.data(), lane), load(sum[3], lane)};
}

// Clears what is hidden, and returns whether the layers are in order. An empty lane takes the depth of the
// layer before it, so that it upsets nothing.
bool tidy(std::vector<Layer>& layers, const Column<double>& limit) {
  Column<float> deepest;
  for (int i = 0; i < kBatch; i += kDoubleLanes) store(load(limit, i), deepest, i);
  bool in_order = true;
  for (int i = 0; i < kBatch; i += kLanes) {
    Floats last = all(-3e38F);
    for (Layer& layer : layers) {
      const Mask seen = hn::And(load(layer.color[3], i) > all(0), load(layer.depth, i) <= load(deepest, i));
      const Floats depth = hn::IfThenElse(seen, load(layer.depth, i), last);
      in_order &= hn::AllFalse(kFloats, depth < last);
      store(last = depth, layer.depth, i);
      for (Column<float>& channel : layer.color)
        store(hn::IfThenElseZero(seen, load(channel, i)), channel, i);
    }
  }
  return in_order;
}

HWY_INLINE void order(Layer& front, Layer& back) {
  for (int i = 0; i < kBatch; i += kLanes) {
    const Mask wrong = load(back.depth, i) < load(front.depth, i);
    if (hn::AllFalse(kFloats, wrong)) continue;
    const auto exchange = [&](Column<float>& first, Column<float>& second) HWY_ATTR {
      const Floats a = load(first, i), b = load(second, i);
      store(hn::IfThenElse(wrong, b, a), first, i);
      store(hn::IfThenElse(wrong, a, b), second, i);
    };
    exchange(front.depth, back.depth);
    for (int channel = 0; channel < 4; ++channel) exchange(front.color[channel], back.color[channel]);
  }
}

// Batcher's odd-even merge sort (1968) compares the same pairs whatever the data, so it sorts all lanes at
// once.
void sort(std::vector<Layer>& layers) {
  const size_t count = layers.size();
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t gap = run; gap > 0; gap /= 2) {
      for (size_t start = gap % run; start + gap < count; start += 2 * gap) {
        for (size_t at = start; at < start + gap && at + gap < count; ++at) {
          if (at / (2 * run) == (at + gap) / (2 * run)) order(layers[at], layers[at + gap]);
        }
      }
    }
  }
}

}  // namespace

float absorb_slice(const Column<float>& thickness, Column<float>& density, Column<float>& passing) {
  Floats most = all(0);
  for (int i = 0; i < kBatch; i += kLanes) {
    const Floats optical_depth = compute_optical_depth(load(density, i), load(thickness, i));
    const Floats alpha = compute_opacity(optical_depth, hn::Exp(kFloats, hn::Neg(optical_depth)));
    store(alpha, density, i);
    store(load(passing, i) * (all(1) - alpha), passing, i);
    most = hn::Max(most, load(passing, i));
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, most));
}

void blend_layers(std::vector<Layer>& layers, const Column<double>& limit, const Rgba& solid, Rgba& sum) {
  if (!layers.empty() && !tidy(layers, limit)) sort(layers);
  for (int i = 0; i < kBatch; i += kLanes) {
    Premultiplied blended{broadcast3(0.0F, 0.0F, 0.0F), all(0)};
    for (const Layer& layer : layers)
      blended = add_layer_behind(blended, load3(layer.color.data(), i), load(layer.color[3], i));
    const Premultiplied total =
        add_sample(load_sum(sum, i), blended, load(solid[3], i) > all(0), load3(solid.data(), i));
    store3(total.color, sum.data(), i);
    store(total.alpha, sum[3], i);
  }
}

void resolve_sums(Rgba& sum, int samples, const std::array<float, 4> background) {
  for (int i = 0; i < kBatch; i += kLanes) {
    const auto pixel =
        resolve_pixel(load_sum(sum, i), all(static_cast<float>(samples)), make_record(background));
    for (int channel = 0; channel < 4; ++channel) store(pixel[channel], sum[channel], i);
  }
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(absorb_slice);
HWY_EXPORT(blend_layers);
HWY_EXPORT(resolve_sums);

void resolve_color(Rgba& sum, int samples, const std::array<float, 4>& background) {
  HWY_DYNAMIC_DISPATCH(resolve_sums)(sum, samples, background);
}

float absorb(const Column<float>& thickness, Column<float>& density, Column<float>& passing) {
  return HWY_DYNAMIC_DISPATCH(absorb_slice)(thickness, density, passing);
}

void composite(std::vector<Layer>& layers, const Column<double>& limit, const Rgba& solid, Rgba& sum) {
  HWY_DYNAMIC_DISPATCH(blend_layers)(layers, limit, solid, sum);
}

}  // namespace shadecast
#endif
