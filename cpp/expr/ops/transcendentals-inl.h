// Transcendental functions as polynomials, so that they inline on every target. This is included before
// values-inl.h, in the same way. Results are within 3 ulp, except that the error of pow grows with an
// exponent beyond 3, and that near a zero of sin or cos it is absolute. Special values follow C's.

template <size_t kFloatCount, size_t kDoubleCount>
constexpr auto select_coefficients(const std::array<float, kFloatCount>& for_float,
                                   const std::array<double, kDoubleCount>& for_double) {
  return std::get<kIsDouble ? 1 : 0>(std::pair(for_float, for_double));
}

// Each polynomial P interpolates at Chebyshev nodes, and starts with its constant term:
//   exp(r) = 1 + r + r^2 P(r) for |r| <= 0.36      log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2) for |s| <=
//   0.1717 sin(r) = r + r^3 P(r^2) for |r| <= 0.79        cos(r) = 1 + r^2 P(r^2) for |r| <= 0.79 asin(s) = s
//   + s^3 P(s^2) for |s| <= 0.5        atan(t) = t + t^3 P(t^2) for |t| <= 1
// The terms of pi / 2 and of log(2), except the last, are short enough for exact products with a quotient.
inline constexpr auto kExpCoefficients = select_coefficients(
    std::array{0.5F, 0.16666563F, 0.041666538F, 0.008365534F, 0.0013929126F},
    std::array{0.5, 0.16666666666666674, 0.04166666666666667, 0.008333333333323584, 0.0013888888888881927,
               0.0001984126988339433, 2.4801587331670256e-05, 2.7557244942221745e-06, 2.7557266175047446e-07,
               2.5109404672957823e-08, 2.091767738180507e-09});
inline constexpr auto kLogCoefficients = select_coefficients(
    std::array{0.66666687F, 0.39988732F, 0.29582158F},
    std::array{0.666666666666667, 0.3999999999989819, 0.28571428626570206, 0.2222221103781659,
               0.18182896183483085, 0.15331487235865734, 0.14619343453512615});
inline constexpr auto kSinCoefficients =
    select_coefficients(std::array{-0.16666664F, 0.008332733F, -0.00019584564F},
                        std::array{-0.16666666666666666, 0.008333333333330787, -0.00019841269836515815,
                                   2.755731597746006e-06, -2.5051105945260848e-08, 1.5916275566131983e-10});
inline constexpr auto kCosCoefficients =
    select_coefficients(std::array{-0.5F, 0.04166665F, -0.0013887555F, 2.4459354e-05F},
                        std::array{-0.5, 0.04166666666666663, -0.0013888888888880224, 2.4801587293268686e-05,
                                   -2.7557315419764654e-07, 2.0875863657971255e-09, -1.1366647062986272e-11});
inline constexpr auto kAsinCoefficients = select_coefficients(
    std::array{0.16666673F, 0.07498855F, 0.04500138F, 0.026554542F, 0.038085025F},
    std::array{0.16666666666666669, 0.07499999999998433, 0.04464285714635543, 0.030381944138531247,
               0.02237217294214989, 0.017352392720869973, 0.013971212973552933, 0.011479177415184906,
               0.01032281435018578, 0.005457506718640357, 0.017400879442694025, -0.014851887071247207,
               0.028757851367421566});
inline constexpr auto kAtanCoefficients = select_coefficients(
    std::array{-0.3333333F, 0.1999974F, -0.14278568F, 0.110337645F, -0.0865688F, 0.06250169F, -0.03587154F,
               0.013507771F, -0.0023869972F},
    std::array{-0.3333333333333333,    0.19999999999999554,   -0.14285714285648404,  0.11111111107234799,
               -0.09090908969557403,   0.07692305354678655,   -0.06666636435777692,  0.05882074956371294,
               -0.05261265735709454,   0.04752086773576656,   -0.04308119655330471,  0.03872640214042632,
               -0.033750132001619734,  0.027567942297344675,  -0.020238706986393514, 0.012756172907694296,
               -0.006575683344151698,  0.0026229778919060888, -0.000751847252697382, 0.0001368724853148122,
               -1.1832505417555692e-05});
inline constexpr auto kHalfPiTerms =
    select_coefficients(std::array{0x1.92p+0F, 0x1.fbp-12F, 0x1.51p-22F, 0x1.0b4612p-34F},
                        std::array{0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69});
inline constexpr auto kLn2Terms = select_coefficients(std::array{0x1.62e4p-1F, 0x1.7f7d1cp-20F},
                                                      std::array{0x1.62e42fefa2p-1, 0x1.9ef35793c7673p-41});

using RealLimits = std::numeric_limits<Real>;
using RealBits = std::conditional_t<kIsDouble, int64_t, int32_t>;
inline constexpr hn::ScalableTag<RealBits> kRealBits;
inline constexpr int kMantissaBits = RealLimits::digits - 1, kSignBit = 8 * sizeof(Real) - 1;
inline constexpr Real kPi = std::numbers::pi_v<Real>, kLog2E = std::numbers::log2e_v<Real>;
// Adding this rounds to an integer, and leaves that in the low bits of the mantissa.
inline constexpr Real kRoundingShift = Real{1.5} * (RealBits{1} << kMantissaBits);
inline constexpr Real kMaxReducibleAngle = kIsDouble ? 1e6F : 3e4F;

HWY_INLINE Mask is_between(Floats a, Real low, Real high) { return hn::And(a >= all(low), a <= all(high)); }
HWY_INLINE Floats get_infinity() { return all(RealLimits::infinity()); }
HWY_INLINE Floats get_sign_bit(Floats a) { return hn::And(a, all(-0.0F)); }

template <size_t kCount>
HWY_INLINE Floats evaluate_polynomial(const std::array<Real, kCount>& coefficients, Floats x) {
  Floats sum = all(coefficients[kCount - 1]);
#pragma GCC unroll 32
  for (size_t i = 2; i <= kCount; ++i) sum = hn::MulAdd(sum, x, all(coefficients[kCount - i]));
  return sum;
}

template <size_t kCount>
HWY_INLINE Floats evaluate_odd_polynomial(const std::array<Real, kCount>& coefficients, Floats x,
                                          Floats square) {
  return hn::MulAdd(x * square, evaluate_polynomial(coefficients, square), x);
}

// x - quotient * (the sum of `terms`), by Cody and Waite's method.
template <size_t kCount>
HWY_INLINE Floats reduce_argument(Floats x, Floats quotient, const std::array<Real, kCount>& terms) {
#pragma GCC unroll 4
  for (const Real term : terms) x = hn::MulAdd(quotient, all(-term), x);
  return x;
}

// exp(remainder) * 2^exponent. Two factors let the result overflow or become subnormal.
HWY_INLINE Floats compute_scaled_exp(Floats remainder, Floats exponent) {
  const Floats offset = all(kRoundingShift + (RealLimits::max_exponent - 1));
  const auto to_power_of_two = [](Floats shifted) HWY_ATTR {
    return hn::BitCast(kReals, hn::ShiftLeft<kMantissaBits>(hn::BitCast(kRealBits, shifted)));
  };
  const Floats first = hn::MulAdd(exponent, all(0.5F), offset), second = exponent - (first - offset) + offset;
  const Floats mantissa =
      hn::MulAdd(remainder * remainder, evaluate_polynomial(kExpCoefficients, remainder), remainder) + all(1);
  return mantissa * to_power_of_two(first) * to_power_of_two(second);
}

HWY_INLINE Floats compute_exp(Floats a) {
  const Floats limit = all(kIsDouble ? 750 : 105);
  const Floats x = hn::IfThenElse(hn::Abs(a) > limit, hn::CopySign(limit, a), a);
  const Floats exponent = hn::MulAdd(x, all(kLog2E), all(kRoundingShift)) - all(kRoundingShift);
  return compute_scaled_exp(reduce_argument(x, exponent, kLn2Terms), exponent);
}

// log(a) = exponent * log(2) + fraction, where |fraction| <= log(2) / 2.
struct SplitLogarithm {
  Floats exponent, fraction;
};

// `a` is positive and finite.
HWY_INLINE SplitLogarithm split_logarithm(Floats a) {
  constexpr Real kScale = RealBits{1} << kMantissaBits;
  const Mask subnormal = a < all(RealLimits::min());
  const auto bits = hn::BitCast(kRealBits, hn::IfThenElse(subnormal, a * all(kScale), a));
  const auto exponent = hn::ShiftRight<kMantissaBits>(
      bits - hn::Set(kRealBits, std::bit_cast<RealBits>(std::numbers::sqrt2_v<Real> / 2)));
  const Floats f = hn::BitCast(kReals, bits - hn::ShiftLeft<kMantissaBits>(exponent)) - all(1);
  const Floats s = f / (f + all(2)), square = s * s;
  // 2 s = f - s f, which leaves the leading term exact.
  return {hn::ConvertTo(kReals, exponent) - hn::IfThenElseZero(subnormal, all(kMantissaBits)),
          hn::MulAdd(s, hn::MulSub(square, evaluate_polynomial(kLogCoefficients, square), f), f)};
}

HWY_INLINE Mask is_positive_and_finite(Floats a) { return hn::And(a > all(0), a < get_infinity()); }

HWY_INLINE Floats compute_log(Floats a) {
  const SplitLogarithm parts = split_logarithm(a);
  const Floats result = hn::MulAdd(parts.exponent, all(kLn2Terms[0]),
                                   hn::MulAdd(parts.exponent, all(kLn2Terms[1]), parts.fraction));
  return patch_special_cases(is_positive_and_finite(a), result, [&]() HWY_ATTR {
    return hn::IfThenElse(a == all(0), hn::Neg(get_infinity()),
                          hn::IfThenElse(a < all(0), all(RealLimits::quiet_NaN()), a));
  });
}

// For float only: in double, it would lose the last digits.
HWY_INLINE Floats compute_pow(Floats a, Floats b) {
  const Floats base = hn::Abs(a), one = all(1);
  const SplitLogarithm parts = split_logarithm(base);
  const Floats estimate = b * hn::MulAdd(parts.fraction, all(kLog2E), parts.exponent);
  const Floats exponent = hn::Round(estimate);
  // Two parts of `b` make its product with the logarithm's 8-bit exponent exact, even without a fused
  // multiply-add.
  const Floats b_high = hn::BitCast(kReals, hn::ShiftLeft<8>(hn::ShiftRight<8>(hn::BitCast(kRealBits, b))));
  const Floats excess = hn::MulAdd(b - b_high, parts.exponent, hn::MulSub(b_high, parts.exponent, exponent));
  const Floats remainder = hn::MulAdd(b, parts.fraction, excess * all(std::numbers::ln2_v<Real>));
  const Floats result = compute_scaled_exp(remainder, exponent);
  const Mask in_range = hn::And(is_positive_and_finite(base), hn::Abs(estimate) < all(160));
  return patch_special_cases(hn::And(in_range, a > all(0)), result, [&]() HWY_ATTR {
    const Floats saturated = hn::IfThenElseZero(hn::Xor(base<one, b> all(0)), get_infinity());
    const Floats magnitude = hn::IfThenElse(in_range, result, hn::IfThenElse(base == one, one, saturated));
    const Mask integral = hn::Floor(b) == b;
    const Mask odd = hn::And(integral, hn::Floor(b * all(0.5F)) < b * all(0.5F));
    const Mask undefined =
        hn::Or(hn::Or(hn::IsNaN(a), hn::IsNaN(b)), hn::AndNot(integral, is_positive_and_finite(hn::Neg(a))));
    const Floats signed_result = hn::IfThenElse(odd, hn::CopySign(magnitude, a), magnitude);
    return hn::IfThenElse(hn::Or(a == one, b == all(0)), one,
                          hn::IfThenElse(undefined, all(RealLimits::quiet_NaN()), signed_result));
  });
}

// sin(a) or cos(a), for |a| <= kMaxReducibleAngle. The two share all but their last steps.
template <Op kOp>
HWY_INLINE Floats compute_sinusoid(Floats a) {
  const Floats shifted = hn::MulAdd(hn::Abs(a), all(2 / kPi), all(kRoundingShift));
  const Floats r = reduce_argument(hn::Abs(a), shifted - all(kRoundingShift), kHalfPiTerms), square = r * r;
  const auto quadrant = hn::BitCast(kRealBits, shifted) + hn::Set(kRealBits, kOp == Op::kCos ? 1 : 0);
  const Mask odd = hn::RebindMask(kReals, hn::ShiftLeft<kSignBit>(quadrant) < hn::Zero(kRealBits));
  const Floats value =
      hn::IfThenElse(odd, hn::MulAdd(square, evaluate_polynomial(kCosCoefficients, square), all(1)),
                     evaluate_odd_polynomial(kSinCoefficients, r, square));
  const Floats sign = hn::BitCast(kReals, hn::ShiftLeft<kSignBit - 1>(quadrant));
  return hn::Xor(value, get_sign_bit(kOp == Op::kCos ? sign : hn::Xor(sign, a)));
}

// asin(a) or acos(a). Above 0.5, asin(x) = pi / 2 - 2 asin(sqrt((1 - x) / 2)).
template <Op kOp>
HWY_INLINE Floats compute_inverse_sinusoid(Floats a) {
  const Floats x = hn::Abs(a);
  const Mask small = x <= all(0.5F);
  const Floats square = hn::IfThenElse(small, x * x, hn::MulAdd(x, all(-0.5F), all(0.5F)));
  const Floats angle =
      evaluate_odd_polynomial(kAsinCoefficients, hn::IfThenElse(small, x, hn::Sqrt(square)), square);
  if constexpr (kOp == Op::kAsin) {
    return hn::CopySign(hn::IfThenElse(small, angle, hn::MulAdd(angle, all(-2), all(kPi / 2))), a);
  } else {
    const Floats signed_angle = hn::CopySign(angle, a);
    return hn::IfThenElse(small, all(kPi / 2) - signed_angle,
                          hn::MulAdd(signed_angle, all(2), hn::IfThenElseZero(a < all(0), all(kPi))));
  }
}

HWY_INLINE Floats compute_atan2(Floats y, Floats x) {
  const Floats width = hn::Abs(x), height = hn::Abs(y);
  const Mask steep = height > width;
  // Two zeros and two infinities have no quotient.
  const Floats ratio =
      hn::IfThenElse(width == height, hn::IfThenElseZero(width > all(0), all(1)),
                     hn::IfThenElse(steep, width, height) / hn::IfThenElse(steep, height, width));
  const Floats octant_angle = evaluate_odd_polynomial(kAtanCoefficients, ratio, ratio * ratio);
  const Floats angle = hn::IfThenElse(steep, all(kPi / 2) - octant_angle, octant_angle);
  return hn::CopySign(hn::IfThenElse(hn::CopySign(all(1), x) < all(0), all(kPi) - angle, angle), y);
}

template <Op kOp>
HWY_INLINE Floats compute_transcendental(Floats a, Floats b) {
  using enum Op;
  if constexpr (kOp == kSin || kOp == kCos)
    return fall_back_unless(hn::Abs(a) <= all(kMaxReducibleAngle), compute_sinusoid<kOp>(a), kOp, a, b);
  if constexpr (kOp == kAsin || kOp == kAcos) return compute_inverse_sinusoid<kOp>(a);
  if constexpr (kOp == kExp) return compute_exp(a);
  if constexpr (kOp == kLog) return compute_log(a);
  if constexpr (kOp == kAtan2) return compute_atan2(a, b);
  if constexpr (kOp == kPow && !kIsDouble) return compute_pow(a, b);
  return fall_back_unless(all(1) < all(0), a, kOp, a, b);
}
