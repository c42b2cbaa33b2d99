// The names of interpreter/special_cases-inl.h, for values that emit IR. This is included after `Real`,
// `Floats` and `all` are defined for float or for double.

inline constexpr hn::ScalableTag<Real> kReals;
inline constexpr bool kIsDouble = std::is_same_v<Real, double>;

inline bool is_unfused_double() { return kIsDouble && !get_builder().fused; }
inline Floats restore_sign(Floats rounded, Floats) { return rounded; }

// On the scalar targets, hn::Min and hn::Max propagate NaN themselves.
inline Floats propagate_nan(Floats result, Floats a, Floats b, Floats c) {
  if (is_scalar_target()) return result;
  assume_numbers({a.handle, b.handle, c.handle});
  result.handle.trait = Trait::kNumber;
  return result;
}

template <class V>
V fall_back_unless(Mask valid, V approximation, [[maybe_unused]] Op op, [[maybe_unused]] V a,
                   [[maybe_unused]] V b) {
  if constexpr (std::is_same_v<V, Value<float>>) {
    if (is_scalar_target())
      return compute_if_any(!valid, approximation, [&] { return emit_slow_path(op, a, b); });
  }
  assume(valid);
  return approximation;
}

// SIMD code has no branch, so that it needs no stack slot.
template <class Compute>
Floats patch_special_cases(Mask valid, Floats value, const Compute& compute_special) {
  return is_scalar_target() ? compute_if_any(!valid, value, compute_special)
                            : choose(valid, value, compute_special());
}

struct AbsoluteFlag {
  Mask mask;

  Mask get_mask() const { return mask; }
  Floats apply(Floats value) const { return choose(mask, hn::Abs(value), value); }
  Floats flip_sign(Floats target, Floats value) const {
    return choose(mask, target ^ (value & all(-0.0F)), target);
  }
};
