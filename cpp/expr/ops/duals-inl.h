// Forward-mode differentiation. This is included after derivatives-inl.h, in a namespace that defines
// Gradient as Vec3<Floats> or a class derived from it.

struct DualRules {
  static HWY_INLINE Dual make_constant(Floats value) { return {value, broadcast3(0.0F, 0.0F, 0.0F)}; }

  static HWY_INLINE Dual modify_output(const Dual& dual, const OutputModifier& modifier) {
    const Floats value = modifier.apply_affine(dual.value);
    return {modifier.absolute.apply(value),
            Gradient{dual.gradient} * modifier.absolute.flip_sign(modifier.factor, value)};
  }

  template <Op kOp>
  static HWY_INLINE Dual apply(const Dual& a, const Dual& b, const Dual& c) {
    const Floats value = compute<kOp>(a.value, b.value, c.value);
    return {value, apply_chain_rule<kOp>(value, a.value, b.value, c.value, Gradient{a.gradient},
                                         Gradient{b.gradient}, Gradient{c.gradient},
                                         Gradient{broadcast3(0.0F, 0.0F, 0.0F)})};
  }
};
