// The sRGB transfer function of IEC 61966-2-1. The same two pieces continue below 0 and above 1.
#include "image/color.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/color.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr double kLinearKnee = 0.0031308, kSrgbKnee = 0.04045, kSlope = 12.92, kOffset = 0.055, kGamma = 2.4;

// Functions f with f(0) = 1, as the Chebyshev interpolant of (f(t) - 1) / t, highest power first. Each is
// within 1e-7 of f: 2^t for |t| <= 1/2, and (1 + t)^exponent for 0 <= t <= 1.
constexpr std::array kExp2Series{0.00015453163f, 0.0013390863f, 0.009618083f,
                                 0.05550357f,    0.2402265f,    0.6931472f};

struct Power {
  double exponent;
  std::array<float, 7> series;
};

constexpr Power kEncoding{
    1 / kGamma,
    {0.0019977652f, -0.009683703f, 0.022924261f, -0.03938234f, 0.0638265f, -0.121509f, 0.41666648f}};
constexpr Power kDecoding{
    kGamma - 2,
    {0.0020185176f, -0.009773903f, 0.023092343f, -0.03953032f, 0.063682534f, -0.11998097f, 0.3999998f}};

// Every kind of vector here has as many lanes as a full vector of the floating-point type T.
template <class T>
struct Colors {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  using Mask = hn::Mask<D>;
  using Signed = hwy::MakeSigned<T>;
  using Integers = hn::RebindToSigned<D>;
  using Bytes = hn::Rebind<uint8_t, D>;
  static constexpr size_t kLanes = hn::MaxLanes(D());

  static HWY_INLINE V constant(double value) { return hn::Set(D(), static_cast<T>(value)); }

  template <size_t kTerms>
  static HWY_INLINE V sum_of(const std::array<float, kTerms>& series, V t) {
    V sum = constant(series[0]);
    for (size_t i = 1; i < kTerms; ++i) sum = hn::MulAdd(sum, t, constant(series[i]));
    return hn::MulAdd(sum, t, constant(1));
  }

  // For x above `knee`, which also keeps the other lanes in the logarithm's domain. A float needs no
  // logarithm: (m 2^e)^p is m^p times 2^(e p), two short polynomials that do not wait for each other.
  static HWY_INLINE V power(V x, const Power& p, double knee) {
    x = hn::Max(x, constant(knee));
    if constexpr (sizeof(T) == sizeof(double)) {
      return hn::Exp(D(), hn::Log(D(), x) * constant(p.exponent));
    } else {
      const Integers d;
      const auto bits = hn::BitCast(d, x);
      const auto e = hn::ShiftRight<23>(bits) - hn::Set(d, 127);
      const V mantissa = hn::BitCast(D(), bits - hn::ShiftLeft<23>(e));
      const V scaled = hn::ConvertTo(D(), e) * constant(p.exponent);
      const V shifter = constant(0x1.8p23), whole = scaled + shifter;  // rounded, in the low bits
      const V result =
          sum_of(p.series, mantissa - constant(1)) * sum_of(kExp2Series, scaled - (whole - shifter));
      return hn::BitCast(D(), hn::BitCast(d, result) + hn::ShiftLeft<23>(hn::BitCast(d, whole)));
    }
  }

  // NaN and infinity take the straight piece, which passes them on.
  static HWY_INLINE Mask on_curve(V x, double knee) { return hn::And(x > constant(knee), hn::IsFinite(x)); }

  // Both are arranged so that 1 gives exactly 1.
  static HWY_INLINE V to_srgb(V x) {
    const V root = power(x, kEncoding, kLinearKnee);
    const V curved = hn::MulAdd(root - constant(1), constant(kOffset), root);
    return hn::IfThenElse(on_curve(x, kLinearKnee), curved, x * constant(kSlope));
  }

  static HWY_INLINE V to_linear(V x) {
    const V base = hn::MulAdd(constant(1) - x, constant(kOffset / (1 + kOffset)), x);
    const V curved = base * base * power(base, kDecoding, kSrgbKnee);  // a small exponent loses fewer bits
    return hn::IfThenElse(on_curve(x, kSrgbKnee), curved, x * constant(1 / kSlope));
  }

  static HWY_INLINE V clamped(V x, double low) {
    return hn::Min(hn::IfThenElse(x > constant(low), x, constant(low)), constant(1));
  }

  // Adding 2^(mantissa bits) rounds ties to even and leaves the integer in the low bits.
  static HWY_INLINE auto rounded(V x) {
    const V shifter = constant(1 / std::numeric_limits<T>::epsilon());
    return hn::BitCast(Integers(), hn::Round(clamped(x, 0) * constant(255)) + shifter);
  }

  // The byte of a linear value, exactly and without a power. The exponent and the top 7 bits of the mantissa
  // pick a bucket so narrow that the byte steps at most once in it. The bucket's entry holds the byte at its
  // start, above a remainder that makes the other bits carry into the byte at the step.
  static constexpr int kLowBits = std::numeric_limits<T>::digits - 1 - 7;
  static constexpr Signed kBucketSize = Signed{1} << kLowBits;
  static constexpr T kDarkest = 0x1p-13;  // still rounds to 0
  static constexpr Signed kFirstBucket = std::bit_cast<Signed>(kDarkest) >> kLowBits;
  using Buckets = std::array<Signed, 13 * 128 + 1>;

  static Buckets make_buckets();

  static HWY_INLINE auto encoded(V x, const Buckets& buckets) {
    const Integers d;
    const auto bits = hn::BitCast(d, clamped(x, kDarkest));
    const auto entry = hn::GatherIndex(d, buckets.data(), shifted(bits) - hn::Set(d, kFirstBucket));
    return shifted(entry + hn::And(bits, hn::Set(d, kBucketSize - 1)));
  }

  static HWY_INLINE auto shifted(hn::Vec<Integers> x) {
    return hn::BitCast(Integers(), hn::ShiftRight<kLowBits>(hn::BitCast(hn::RebindToUnsigned<D>(), x)));
  }

  static HWY_INLINE auto low_bytes(hn::Vec<Integers> x) {
    return hn::TruncateTo(Bytes(), hn::BitCast(hn::RebindToUnsigned<D>(), x));
  }

  // Stores convert(values, which of them are alpha). The ragged end goes through a buffer, so that every
  // value meets the same instructions.
  template <class To, class Convert>
  static HWY_INLINE void map(const T* source, To* destination, size_t count, int alpha_period,
                             const Convert& convert) {
    constexpr size_t kStep = std::max<size_t>(kLanes, 4);  // whole pixels, if they have alpha
    std::array<T, kStep> is_alpha{}, last_source{};
    std::array<To, kStep> last_destination;
    for (size_t i = 0; i < kStep; ++i) is_alpha[i] = alpha_period > 0 && (i + 1) % alpha_period == 0;
    for (size_t first = 0; first < count; first += kStep) {
      const size_t left = count - first;
      const bool ragged = left < kStep;
      if (HWY_UNLIKELY(ragged)) std::memcpy(last_source.data(), source + first, left * sizeof(T));
      const T* from = ragged ? last_source.data() : source + first;
      To* to = ragged ? last_destination.data() : destination + first;
      for (size_t i = 0; i < kStep; i += kLanes) {
        const Mask alpha = hn::LoadU(D(), &is_alpha[i]) > constant(0);
        hn::StoreU(convert(hn::LoadU(D(), from + i), alpha), hn::Rebind<To, D>(), to + i);
      }
      if (HWY_UNLIKELY(ragged)) std::memcpy(destination + first, to, left * sizeof(To));
    }
  }

  static void between_floats(Transfer transfer, const T* source, T* destination, size_t count, int period) {
    if (transfer == Transfer::kToSrgb) {
      map(source, destination, count, period,
          [](V x, Mask alpha) HWY_ATTR { return hn::IfThenElse(alpha, x, to_srgb(x)); });
    } else {
      map(source, destination, count, period,
          [](V x, Mask alpha) HWY_ATTR { return hn::IfThenElse(alpha, x, to_linear(x)); });
    }
  }

  static void to_bytes(Transfer transfer, const T* source, uint8_t* destination, size_t count, int period) {
    if (transfer == Transfer::kNone) {
      return map(source, destination, count, 0, [](V x, Mask) HWY_ATTR { return low_bytes(rounded(x)); });
    }
    static const Buckets buckets = make_buckets();
    map(source, destination, count, period, [](V x, Mask alpha) HWY_ATTR {
      return low_bytes(hn::IfThenElse(hn::RebindMask(Integers(), alpha), rounded(x), encoded(x, buckets)));
    });
  }

  using ByteValues = std::array<T, 256>;

  static ByteValues make_values(Transfer transfer);

  // Plain loads from a table that is always in the cache are as fast as a gather instruction.
  static void from_bytes(Transfer transfer, const uint8_t* source, T* destination, size_t count, int period) {
    static const ByteValues plain = make_values(Transfer::kNone), linear = make_values(Transfer::kToLinear);
    if (transfer == Transfer::kNone) {
#pragma omp simd
      for (size_t i = 0; i < count; ++i) destination[i] = source[i] / T{255};
      return;
    }
    const T* second = period == 2 ? plain.data() : linear.data();
    const T* fourth = period > 0 ? plain.data() : linear.data();
    const std::array tables{linear.data(), second, linear.data(), fourth};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      for (size_t c = 0; c < 4; ++c) destination[i + c] = tables[c][source[i + c]];
    }
    for (; i < count; ++i) destination[i] = tables[i % 4][source[i]];
  }

  static void convert(const ColorConversion& conversion, const void* source, void* destination,
                      size_t count) {
    const int period = conversion.alpha ? conversion.channels : 0;
    const auto* floats = static_cast<const T*>(source);
    if (conversion.from == Element::kByte) {
      from_bytes(conversion.transfer, static_cast<const uint8_t*>(source), static_cast<T*>(destination),
                 count, period);
    } else if (conversion.to == Element::kByte) {
      to_bytes(conversion.transfer, floats, static_cast<uint8_t*>(destination), count, period);
    } else {
      between_floats(conversion.transfer, floats, static_cast<T*>(destination), count, period);
    }
  }
};

// The linear values of the sRGB bytes first, first + 1, ..., to double precision.
std::array<double, 256> linear_from_bytes(double first) {
  std::array<double, 256> values;
  for (int i = 0; i < 256; ++i) values[i] = (first + i) / 255;
  Colors<double>::between_floats(Transfer::kToLinear, values.data(), values.data(), values.size(), 0);
  return values;
}

template <class T>
auto Colors<T>::make_values(Transfer transfer) -> ByteValues {
  const std::array<double, 256> linear = linear_from_bytes(0);
  ByteValues values;
  for (int i = 0; i < 256; ++i)
    values[i] = static_cast<T>(transfer == Transfer::kNone ? i / 255.0 : linear[i]);
  return values;
}

template <class T>
auto Colors<T>::make_buckets() -> Buckets {
  std::array<Signed, 256> steps;  // the bits of the first value that rounds to more than each byte
  const std::array<double, 256> halfway = linear_from_bytes(0.5);
  for (int i = 0; i < 256; ++i) {
    const auto nearest = static_cast<T>(halfway[i]);
    steps[i] = std::bit_cast<Signed>(nearest) + (nearest < halfway[i] ? 1 : 0);
  }
  Buckets buckets;
  Signed byte = 0, start = kFirstBucket << kLowBits;
  for (Signed& entry : buckets) {
    while (steps[byte] <= start) ++byte;
    entry = (byte << kLowBits) + kBucketSize - std::min(steps[byte] - start, kBucketSize);
    start += kBucketSize;
  }
  return buckets;
}

}  // namespace

void convert_values(const ColorConversion& conversion, const void* source, void* destination, size_t count) {
  const bool doubles = conversion.from == Element::kDouble || conversion.to == Element::kDouble;
  (doubles ? Colors<double>::convert : Colors<float>::convert)(conversion, source, destination, count);
}

}  // namespace shadecast::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::image {

HWY_EXPORT(convert_values);

void convert_colors(const ColorConversion& conversion, const void* source, void* destination, size_t pixels) {
  const size_t count = pixels * conversion.channels;
  if (conversion.from == conversion.to && conversion.transfer == Transfer::kNone) {
    std::memmove(destination, source, count * size_of(conversion.from));
  } else {
    HWY_DYNAMIC_DISPATCH(convert_values)(conversion, source, destination, count);
  }
}

}  // namespace shadecast::image
#endif
