// Each operation's value. This is included inside a namespace that defines the vectors: for floats and for
// doubles on each of Highway's targets, and once where arithmetic writes LLVM IR. So all give the same bits.
// The namespace first defines the names of interpreter/special_cases-inl.h.

HWY_INLINE Floats convert_to_number(Mask mask) { return hn::IfThenElseZero(mask, all(1)); }

HWY_INLINE Floats compute_blend_depth(Floats a, Floats b, Floats width) {
  const Floats overlap = at_least(all(0), width - hn::Abs(a - b));
  return overlap * (overlap * (all(0.25F) / width));
}

template <Op kOp>
HWY_INLINE Floats compute(Floats a, Floats b = all(0), Floats c = all(0)) {
  using enum Op;
  switch (kOp) {
    case kCopy: return a;
    case kNeg: return hn::Neg(a);
    case kAbs: return hn::Abs(a);
    case kSquare: return a * a;
    case kSqrt: return hn::Sqrt(a);
    case kFloor: return restore_sign(hn::Floor(a), a);
    case kRound: return restore_sign(hn::Round(a), a);
    case kIsNan: return convert_to_number(hn::IsNaN(a));
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kDiv: return a / b;
    case kMin: return propagate_nan(hn::Min(a, b), a, b, a);
    case kMax: return propagate_nan(hn::Max(a, b), a, b, a);
    case kMod: {
      const Floats quotient = hn::Floor(a / b), rest = hn::NegMulAdd(b, quotient, a);
      const float limit = is_unfused_double() ? 1 : 1e6F;  // a product with 1 is exact
      return fall_back_unless(hn::And(hn::Abs(quotient) <= all(limit), hn::IsFinite(b)),
                              rest + hn::IfThenElseZero(rest * b < all(0), b), kMod, a, b);
    }
    case kLength2: return hn::Sqrt(hn::MulAdd(a, a, b * b));
    case kLess: return convert_to_number(a < b);
    case kLessEqual: return convert_to_number(a <= b);
    case kEqual: return convert_to_number(a == b);
    case kSelect: return hn::IfThenElse(a == all(0), c, b);
    case kLength3: return hn::Sqrt(hn::MulAdd(a, a, hn::MulAdd(b, b, c * c)));
    case kSmoothMin: return propagate_nan(hn::Min(a, b), a, b, a) - compute_blend_depth(a, b, c);
    case kSmoothMax: return propagate_nan(hn::Max(a, b), a, b, a) + compute_blend_depth(a, b, c);
    case kMulAdd: return hn::MulAdd(a, b, c);
    case kMin3: return propagate_nan(hn::Min(c, hn::Min(a, b)), a, b, c);
    case kMax3: return propagate_nan(hn::Max(c, hn::Max(a, b)), a, b, c);
    case kMedian: return propagate_nan(hn::Max(hn::Min(a, b), hn::Min(c, hn::Max(a, b))), a, b, c);
    case kMinMax: return propagate_nan(hn::Max(c, hn::Min(a, b)), a, b, c);
    case kMaxMin: return propagate_nan(hn::Min(c, hn::Max(a, b)), a, b, c);
    default: return compute_transcendental<kOp>(a, b);
  }
}

// An instruction's last arithmetic: (value + addend) * factor, or the magnitude of that.
struct OutputModifier {
  Floats addend, factor;
  AbsoluteFlag absolute;

  HWY_INLINE Floats apply_affine(Floats value) const { return (value + addend) * factor; }
};

struct ValueRules {
  static HWY_INLINE Floats make_constant(Floats value) { return value; }

  static HWY_INLINE Floats modify_output(Floats value, const OutputModifier& modifier) {
    return modifier.absolute.apply(modifier.apply_affine(value));
  }

  template <Op kOp>
  static HWY_INLINE Floats apply(Floats a, Floats b, Floats c) {
    return compute<kOp>(a, b, c);
  }
};
