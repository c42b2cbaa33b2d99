// Interval arithmetic: the range of each operation over ranges of its operands. This is included after
// values-inl.h, in the same way. Within a rule, `undefined` is what the rule adds to that of its operands.

HWY_INLINE Interval make_interval(Floats low, Floats high) { return {low, high, all(kNeverNan)}; }
HWY_INLINE Interval make_unbounded() { return {hn::Neg(get_infinity()), get_infinity(), all(kSometimesNan)}; }
HWY_INLINE Mask contains_zero(const Interval& a) { return hn::And(a.low <= all(0), a.high >= all(0)); }

HWY_INLINE Interval select_interval(Mask condition, const Interval& a, const Interval& b) {
  return {hn::IfThenElse(condition, a.low, b.low), hn::IfThenElse(condition, a.high, b.high),
          hn::IfThenElse(condition, a.undefined, b.undefined)};
}

// For operations whose extremes lie at the corners.
template <Op kOp>
HWY_INLINE Interval bound_by_corners(const Interval& a, const Interval& b) {
  const Floats p = compute<kOp>(a.low, b.low), q = compute<kOp>(a.low, b.high),
               r = compute<kOp>(a.high, b.low), s = compute<kOp>(a.high, b.high);
  return select_interval(
      hn::IsNaN(p + q + r + s), make_unbounded(),
      make_interval(hn::Min(hn::Min(p, q), hn::Min(r, s)), hn::Max(hn::Max(p, q), hn::Max(r, s))));
}

template <Op kOp>
HWY_INLINE Interval bound_monotonic(const Interval& a, const Interval& b, const Interval& c) {
  return {compute<kOp>(a.low, b.low, c.low), compute<kOp>(a.high, b.high, c.high), a.undefined};
}
template <Op kOp>
HWY_INLINE Interval bound_monotonic(const Interval& a) {
  return bound_monotonic<kOp>(a, a, a);
}

HWY_INLINE Interval swap_bounds(const Interval& a) { return {a.high, a.low, a.undefined}; }
HWY_INLINE Interval bound_magnitude(const Interval& a) {
  return {hn::Max(hn::Max(a.low, hn::Neg(a.high)), all(0)), hn::Max(hn::Neg(a.low), a.high), a.undefined};
}

// The part of `a` on which a function is defined.
HWY_INLINE Interval clamp_to_domain(const Interval& a, Floats low, Floats high) {
  return {hn::Min(hn::Max(a.low, low), high), hn::Min(hn::Max(a.high, low), high),
          convert_to_number(hn::Or(a.high < low, high < a.low)) +
              convert_to_number(hn::Or(a.low < low, high < a.high))};
}

HWY_INLINE Interval bound_quotient(const Interval& a, const Interval& b) {
  return select_interval(contains_zero(b), make_unbounded(), bound_by_corners<Op::kDiv>(a, b));
}

// `peak` is the phase of the maximum, in turns.
template <Op kOp>
HWY_INLINE Interval bound_sinusoid(const Interval& a, float peak) {
  const Floats first = a.low * all(0.5F / kPi), last = a.high * all(0.5F / kPi);
  const Floats slack = (hn::Abs(first) + hn::Abs(last)) * all(1e-6F);
  const Mask within_period = last - first < all(1);
  const Floats start = compute<kOp>(hn::IfThenElseZero(within_period, a.low)),
               end = compute<kOp>(hn::IfThenElseZero(within_period, a.high));
  const Mask has_maximum = hn::Floor(last + slack - all(peak)) >= first - slack - all(peak);
  const Mask has_minimum = hn::Floor(last + slack - all(peak + 0.5F)) >= first - slack - all(peak + 0.5F);
  const Interval result{hn::IfThenElse(has_minimum, all(-1), hn::Min(start, end)),
                        hn::IfThenElse(has_maximum, all(1), hn::Max(start, end)), all(kNeverNan)};
  return select_interval(within_period, result,
                         {all(-1), all(1), convert_to_number(hn::Not(hn::IsFinite(last - first)))});
}

HWY_INLINE Interval bound_remainder(const Interval& a, const Interval& b) {
  const Interval turns = bound_quotient(a, b);
  const Floats whole = hn::Floor(turns.low);
  // A quotient that was rounded to a whole number may belong to the period before it.
  const Mask one_period = hn::And(whole == hn::Floor(turns.high), whole < turns.low);
  const Interval multiple = bound_by_corners<Op::kMul>(b, make_interval(whole, whole));
  return select_interval(one_period, make_interval(a.low - multiple.high, a.high - multiple.low),
                         {hn::Min(b.low, all(0)), hn::Max(b.high, all(0)), turns.undefined});
}

HWY_INLINE Interval bound_power(const Interval& a, const Interval& b) {
  // A negative base has a power only where the exponent is whole.
  const Mask signed_result = hn::And(a.low < all(0), hn::Floor(b.high) >= b.low);
  const Interval base = select_interval(signed_result, bound_magnitude(a),
                                        clamp_to_domain(a, all(0), get_infinity())),
                 size = bound_by_corners<Op::kPow>(base, b);
  return select_interval(signed_result, {hn::Neg(size.high), size.high, all(kSometimesNan)},
                         {size.low, size.high, base.undefined});
}

template <Op kOp>
HWY_INLINE Interval bound_arithmetic(const Interval& a, const Interval& b, const Interval& c) {
  using enum Op;
  switch (kOp) {
    case kNeg: return bound_monotonic<kNeg>(swap_bounds(a));
    case kAbs: return bound_magnitude(a);
    case kSquare:
    case kLength2:
    case kLength3: return bound_monotonic<kOp>(bound_magnitude(a), bound_magnitude(b), bound_magnitude(c));
    case kSqrt:
    case kLog: return bound_monotonic<kOp>(clamp_to_domain(a, all(0), get_infinity()));
    case kSin: return bound_sinusoid<kSin>(a, 0.25F);
    case kCos: return bound_sinusoid<kCos>(a, 0);
    case kAsin: return bound_monotonic<kAsin>(clamp_to_domain(a, all(-1), all(1)));
    case kAcos: return swap_bounds(bound_monotonic<kAcos>(clamp_to_domain(a, all(-1), all(1))));
    case kSub: return bound_monotonic<kSub>(a, swap_bounds(b), c);
    case kMul: return bound_by_corners<kMul>(a, b);
    case kMulAdd: return bound_monotonic<kAdd>(bound_by_corners<kMul>(a, b), c, c);
    case kDiv: return bound_quotient(a, b);
    case kMod: return bound_remainder(a, b);
    case kPow: return bound_power(a, b);
    case kAtan2:
      return select_interval(hn::And(contains_zero(a), b.low <= all(0)), make_interval(all(-kPi), all(kPi)),
                             bound_by_corners<kAtan2>(a, b));
    case kSmoothMin: return bound_monotonic<kSmoothMin>(a, b, swap_bounds(c));
    default: return bound_monotonic<kOp>(a, b, c);
  }
}

HWY_INLINE Interval bound_comparison(Mask always, Mask ever, Floats undefined) {
  return {convert_to_number(hn::And(always, undefined == all(kNeverNan))),
          convert_to_number(hn::And(ever, undefined < all(kAlwaysNan))), all(kNeverNan)};
}

HWY_INLINE Interval bound_selection(const Interval& test, const Interval& a, const Interval& b) {
  const Mask always_fails =
      hn::And(test.undefined == all(kNeverNan), hn::And(test.low == all(0), test.high == all(0)));
  const Mask may_fail = hn::And(test.undefined < all(kAlwaysNan), contains_zero(test));
  const Interval either{hn::Min(a.low, b.low), hn::Max(a.high, b.high),
                        hn::IfThenElse(a.undefined == b.undefined, a.undefined, all(kSometimesNan))};
  return select_interval(always_fails, b, select_interval(may_fail, either, a));
}

// Widens NaN bounds to infinity. An infinite bound can give NaN in a later operation, so it counts as one.
HWY_INLINE Interval normalize_interval(const Interval& range, Floats undefined) {
  const Floats infinite = convert_to_number(hn::Not(range.high - range.low < get_infinity()));
  return {at_least(hn::Neg(get_infinity()), range.low), at_most(get_infinity(), range.high),
          hn::Max(hn::Max(undefined, range.undefined), infinite)};
}

struct IntervalRules {
  static HWY_INLINE Interval make_constant(Floats value) {
    return select_interval(hn::IsNaN(value), {all(0), all(0), all(kAlwaysNan)}, make_interval(value, value));
  }

  static HWY_INLINE Interval modify_output(const Interval& range, const OutputModifier& modifier) {
    const Floats p = modifier.apply_affine(range.low), q = modifier.apply_affine(range.high);
    const Interval result =
        select_interval(hn::IsNaN(p + q), make_unbounded(), make_interval(hn::Min(p, q), hn::Max(p, q)));
    return normalize_interval(select_interval(modifier.absolute.get_mask(), bound_magnitude(result), result),
                              range.undefined);
  }

  template <Op kOp>
  static HWY_INLINE Interval apply(const Interval& a, const Interval& b, const Interval& c) {
    Floats undefined = a.undefined;
    if (arity(kOp) > 1) undefined = hn::Max(undefined, b.undefined);
    if (arity(kOp) > 2) undefined = hn::Max(undefined, c.undefined);
    switch (kOp) {
      case Op::kIsNan:
        return {convert_to_number(undefined == all(kAlwaysNan)),
                convert_to_number(undefined > all(kNeverNan)), all(kNeverNan)};
      case Op::kLess: return bound_comparison(a.high < b.low, a.low < b.high, undefined);
      case Op::kLessEqual: return bound_comparison(a.high <= b.low, a.low <= b.high, undefined);
      case Op::kEqual:
        return bound_comparison(hn::And(a.high <= b.low, b.high <= a.low),
                                hn::And(a.low <= b.high, b.low <= a.high), undefined);
      case Op::kSelect: return bound_selection(a, b, c);
      default: return normalize_interval(bound_arithmetic<kOp>(a, b, c), undefined);
    }
  }
};
