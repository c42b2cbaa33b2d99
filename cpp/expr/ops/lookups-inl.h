// The duals and intervals of a Lookup, from its samples. This is included inside a namespace that defines
// Dual, Interval and Record.

// `partials` holds the output's derivative by each of the `count` inputs.
HWY_INLINE Dual compute_lookup_dual(Floats value, const Floats* partials, const Dual* inputs, int count) {
  Dual result{value, inputs[0].gradient * partials[0]};
  for (int i = 1; i < count; ++i) result.gradient = result.gradient + inputs[i].gradient * partials[i];
  return result;
}

HWY_INLINE Floats compute_midpoint(const Interval& interval) {
  return (interval.low + interval.high) * all(0.5F);
}

// `value` is the output at the midpoints of the `count` inputs.
HWY_INLINE Interval compute_lookup_interval(const Record<LookupBounds>& bounds, Floats value,
                                            const Interval* inputs, int count) {
  Floats square = all(0), input_undefined = all(kNeverNan);
  for (int i = 0; i < count; ++i) {
    const Floats half_width = inputs[i].high - compute_midpoint(inputs[i]);
    square = hn::MulAdd(half_width, half_width, square);
    input_undefined = hn::Max(input_undefined, inputs[i].undefined);
  }
  const Floats radius = bounds.get(&LookupBounds::lipschitz) * hn::Sqrt(square);
  const Floats low = bounds.get(&LookupBounds::low), high = bounds.get(&LookupBounds::high);
  const Mask has_range = hn::IsFinite(low), finite = hn::IsFinite(value + radius);
  const Mask defined = hn::And(finite, input_undefined == all(kNeverNan));
  const Mask bounded = hn::Or(defined, hn::AndNot(has_range, finite));
  return {hn::IfThenElse(bounded, hn::Max(value - radius, low), low),
          hn::IfThenElse(bounded, hn::Min(value + radius, high), high),
          hn::IfThenZeroElse(hn::Or(defined, has_range), all(kSometimesNan))};
}
