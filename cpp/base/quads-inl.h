// Four floats that belong to one lane: a texel, or a corner's normal. Reading them whole and transposing
// afterwards is several times as fast as gathering each component. Highway includes this once for each
// target.
#if defined(SHADECAST_BASE_QUADS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_BASE_QUADS_INL_H
#undef SHADECAST_BASE_QUADS_INL_H
#else
#define SHADECAST_BASE_QUADS_INL_H
#endif

#include <cstring>

#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::vectors::HWY_NAMESPACE {

using Quad [[gnu::vector_size(16)]] = float;

HWY_INLINE Quad load_quad(const float* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}

HWY_INLINE Quad load_quad(const uint16_t* from) {
#if HWY_TARGET == HWY_SCALAR
  return Quad{1.0F * from[0], 1.0F * from[1], 1.0F * from[2], 1.0F * from[3]};
#else
  constexpr hn::FixedTag<int32_t, 4> kWide;
  constexpr hn::FixedTag<float, 4> kFour;
  std::array<float, 4> values;
  hn::StoreU(hn::ConvertTo(kFour, hn::PromoteTo(kWide, hn::LoadU(hn::FixedTag<uint16_t, 4>(), from))), kFour,
             values.data());
  return load_quad(values.data());
#endif
}

// It rounds as hn::MulAdd does.
HWY_INLINE Quad multiply_add(Quad a, float factor, Quad sum) {
#if HWY_TARGET == HWY_SCALAR
  return a * factor + sum;
#else
  constexpr hn::FixedTag<float, 4> kFour;
  using Four = hn::Vec<decltype(kFour)>;
  Four first, last;
  std::memcpy(static_cast<void*>(&first), &a, sizeof a);
  std::memcpy(static_cast<void*>(&last), &sum, sizeof sum);
  const Four result = hn::MulAdd(first, hn::Set(kFour, factor), last);
  std::memcpy(&sum, &result, sizeof sum);
  return sum;
#endif
}

// A quad for each lane of a batch.
struct alignas(64) Quads : std::array<float, size_t{4} * kBatch> {
  HWY_INLINE void set(ptrdiff_t lane, Quad quad) { std::memcpy(data() + 4 * lane, &quad, sizeof quad); }

  // Writes the first `components` of each quad to as many columns.
  HWY_INLINE void transpose(int count, int components, Column<float>* columns) const {
    for (ptrdiff_t i = 0; i < padded(count); i += kLanes) {
      Floats x, y, z, w;
      hn::LoadInterleaved4(kFloats, data() + 4 * i, x, y, z, w);
      store(x, columns[0], i);
      if (components > 1) store(y, columns[1], i);
      if (components > 2) store(z, columns[2], i);
      if (components > 3) store(w, columns[3], i);
    }
  }
};

}  // namespace shadecast::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
