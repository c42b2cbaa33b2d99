// What ops/values-inl.h needs of Highway's vectors: NaN, signed zeros and the ranges of approximations. This
// is included in the same way, after `Real` is defined as float or double.

inline constexpr hn::ScalableTag<Real> kReals;
inline constexpr int kRealLanes = hn::MaxLanes(kReals);
inline constexpr bool kIsDouble = std::is_same_v<Real, double>;

constexpr bool is_unfused_double() { return kIsDouble && HWY_NATIVE_FMA == 0; }

// Where Highway has to emulate rounding, it loses the sign of a zero. Better targets have lower numbers.
HWY_INLINE Floats restore_sign(Floats rounded, Floats original) {
  return HWY_TARGET > HWY_SSE4 ? hn::CopySign(rounded, original) : rounded;
}

// Processors disagree on what a minimum makes of NaN: x86 gives its second operand, others the number.
// `first` and `third` are operands that never came second. All bits set is a NaN.
HWY_INLINE Floats propagate_nan(Floats result, Floats first, [[maybe_unused]] Floats second, Floats third) {
#if HWY_MAJOR > 1 || HWY_MINOR >= 2
  Mask nan = hn::IsEitherNaN(first, third);
#else
  Mask nan = hn::Or(hn::IsNaN(first), hn::IsNaN(third));
#endif
#if !HWY_ARCH_X86 || HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  nan = hn::Or(nan, hn::IsNaN(second));
#endif
  return hn::Or(result, hn::VecFromMask(kReals, nan));
}

HWY_NOINLINE inline void recompute_lanes(Op op, Real* result, const Real* valid, const Real* a,
                                         const Real* b) {
  for (int i = 0; i < kRealLanes; ++i) {
    if (valid[i] == 0) result[i] = static_cast<Real>(apply(op, a[i], b[i]));
  }
}

// The vector approximations hold over a limited range. A lane outside it is computed by apply().
HWY_INLINE Floats fall_back_unless(Mask valid, Floats approximation, Op op, Floats a, Floats b) {
  if (HWY_LIKELY(hn::AllTrue(kReals, valid))) return approximation;
  HWY_ALIGN Real lanes[4][kRealLanes];
  hn::Store(approximation, kReals, lanes[0]);
  hn::Store(hn::IfThenElseZero(valid, all(1)), kReals, lanes[1]);
  hn::Store(a, kReals, lanes[2]);
  hn::Store(b, kReals, lanes[3]);
  recompute_lanes(op, lanes[0], lanes[1], lanes[2], lanes[3]);
  return hn::Load(kReals, lanes[0]);
}

// `value` where it is `valid`, and elsewhere compute_special().
template <class Compute>
HWY_INLINE Floats patch_special_cases(Mask valid, Floats value, const Compute& compute_special) {
  return HWY_LIKELY(hn::AllTrue(kReals, valid)) ? value : hn::IfThenElse(valid, value, compute_special());
}

// Whether an instruction takes the magnitude of its result.
class AbsoluteFlag {
 public:
  HWY_INLINE explicit AbsoluteFlag(bool is_set) : sign_bit_(all(is_set ? -0.0F : 0.0F)) {}

  HWY_INLINE Mask get_mask() const { return hn::Or(sign_bit_, all(1)) < all(0); }
  HWY_INLINE Floats apply(Floats value) const { return hn::AndNot(sign_bit_, value); }

  // `target`, negated where apply() negates `value`.
  HWY_INLINE Floats flip_sign(Floats target, Floats value) const {
    return hn::Xor(target, hn::And(value, sign_bit_));
  }

 private:
  Floats sign_bit_;
};
