// Each operation's derivative. This is included after values-inl.h, in the same way, and once more over graph
// nodes for screen derivatives.

// Of a divisor that is not negative. It is finite at 0, so that its product with a tangent of 0 is 0.
HWY_INLINE Floats compute_reciprocal(Floats divisor) { return all(1) / at_least(all(1e-30F), divisor); }

// The tangent of r = op(a, b, c), from the operands' tangents. A Tangent has +, * by Floats, and choose().
template <Op kOp, class Tangent>
HWY_INLINE Tangent apply_chain_rule(const Floats& r, const Floats& a, const Floats& b, const Floats& c,
                                    const Tangent& da, const Tangent& db, const Tangent& dc,
                                    const Tangent& zero) {
  using enum Op;
  const Floats one = all(1);
  switch (kOp) {
    case kCopy: return da;
    case kNeg: return da * all(-1);
    case kAbs: return da * hn::CopySign(one, a);
    case kSquare: return da * (a + a);
    case kSqrt: return da * compute_reciprocal(r + r);
    case kSin: return da * compute<kCos>(a);
    case kCos: return da * hn::Neg(compute<kSin>(a));
    case kAsin: return da * compute_reciprocal(hn::Sqrt(one - a * a));
    case kAcos: return da * hn::Neg(compute_reciprocal(hn::Sqrt(one - a * a)));
    case kExp: return da * r;
    case kLog: return da * compute_reciprocal(a);
    case kAdd: return da + db;
    case kSub: return da + db * all(-1);
    case kMul: return da * b + db * a;
    case kMulAdd: return da * b + db * a + dc;
    case kDiv: return (da + db * hn::Neg(r)) * (one / b);
    case kMod: return da + db * hn::Neg(hn::Floor(a / b));
    case kPow:
      return da * hn::IfThenElse(b == one, one, b * r * hn::CopySign(compute_reciprocal(hn::Abs(a)), a)) +
             db * (r * compute<kLog>(at_least(all(1e-30F), a)));
    case kAtan2: return (da * b + db * hn::Neg(a)) * compute_reciprocal(a * a + b * b);
    case kLength2: return (da * a + db * b) * compute_reciprocal(r);
    case kLength3: return (da * a + db * b + dc * c) * compute_reciprocal(r);
    case kSelect: return choose(a == all(0), dc, db);
    case kMin:
    case kMax: return choose(r == a, da, db);
    case kMin3:
    case kMax3:
    case kMedian:
    case kMinMax:
    case kMaxMin: return choose(r == a, da, choose(r == b, db, dc));
    case kSmoothMin:
    case kSmoothMax: {
      const Floats half = all(kOp == kSmoothMin ? -0.5F : 0.5F);
      const Floats weight = at_most(one, at_least(all(0), (a - b) * (half / c) + all(0.5F)));
      const Tangent blended =
          da * weight + db * (one - weight) + dc * ((half + half) * weight * (one - weight));
      return choose(weight == one, da, choose(weight == all(0), db, blended));
    }
    default: return zero;  // piecewise constant
  }
}
