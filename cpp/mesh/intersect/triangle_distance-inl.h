// Triangles as seen from the origin, in floats or in doubles: the closest point and the solid angle. Included
// for Highway's vectors and for emitted code.

template <class Vector>
HWY_INLINE Vector constant(double value) {
  return hn::Set(hn::DFromV<Vector>(), static_cast<hn::TFromV<Vector>>(value));
}

// The point a + u (b - a) + v (c - a), and its squared distance.
template <class Vector>
struct ClosestPoint {
  Vector square, u, v;
};

// The best of four points of the triangle, so a sliver's poor normal can never make it seem nearer than it
// is.
template <class Vector>
HWY_INLINE ClosestPoint<Vector> find_closest_to_origin(const Corners<Vector>& corners) {
  const Vector zero = constant<Vector>(0), one = constant<Vector>(1);
  const Vector tiny = constant<Vector>(std::numeric_limits<hn::TFromV<Vector>>::min());
  const Vec3<Vector> ab = corners.b - corners.a, ac = corners.c - corners.a, bc = corners.c - corners.b;
  const auto project_on_edge = [&](const Vec3<Vector>& from, const Vec3<Vector>& edge) HWY_ATTR {
    const Vector fraction =
        hn::Min(hn::Max(hn::Neg(from.dot(edge)) / hn::Max(edge.dot(edge), tiny), zero), one);
    const Vec3<Vector> point = edge * fraction + from;
    return ClosestPoint<Vector>{point.dot(point), fraction, zero};
  };
  ClosestPoint<Vector> best = project_on_edge(corners.a, ab);
  const auto keep_if = [&](auto better, Vector square, Vector u, Vector v) HWY_ATTR {
    best = {hn::IfThenElse(better, square, best.square), hn::IfThenElse(better, u, best.u),
            hn::IfThenElse(better, v, best.v)};
  };
  const ClosestPoint<Vector> second = project_on_edge(corners.a, ac), third = project_on_edge(corners.b, bc);
  keep_if(second.square < best.square, second.square, zero, second.u);
  keep_if(third.square < best.square, third.square, one - third.u, third.u);

  const Vec3<Vector> normal = ab.cross(ac), swept = corners.a.cross(normal);
  const Vector inverse = one / hn::Max(normal.dot(normal), tiny), u = ac.dot(swept) * inverse,
               v = hn::Neg(ab.dot(swept)) * inverse;
  const Vec3<Vector> point = ab * u + (ac * v + corners.a);
  const Vector square = point.dot(point);
  keep_if(hn::And(hn::And(hn::Min(u, v) >= zero, u + v <= one), square <= best.square), square, u, v);
  return best;
}

// After Van Oosterom and Strackee (1983): positive where the origin is behind the triangle.
template <class Vector>
class SolidAngle {
 public:
  HWY_INLINE explicit SolidAngle(const Corners<Vector>& corners) {
    const auto& [a, b, c] = corners;
    const Vector to_a = hn::Sqrt(a.dot(a)), to_b = hn::Sqrt(b.dot(b)), to_c = hn::Sqrt(c.dot(c));
    sine_ = a.dot((b - a).cross(c - a));
    cosine_ = to_a * to_b * to_c + a.dot(b) * to_c + b.dot(c) * to_a + c.dot(a) * to_b;
    sensitivity_ = to_a * to_b + to_b * to_c + to_c * to_a;
  }

  // Whether moving the corners by `error` could take the triangle through the origin.
  HWY_INLINE auto may_touch(Vector error) const {
    return hn::Max(hn::Abs(sine_), cosine_) <= error * sensitivity_;
  }

  // Within 3e-5, by a polynomial for the arctangent. It is 0 in the triangle's own plane.
  HWY_INLINE Vector value() const {
    const auto number = [](double x) HWY_ATTR { return constant<Vector>(x); };
    const Vector y = hn::Abs(sine_), x = hn::Abs(cosine_), ratio = hn::Min(x, y) / hn::Max(x, y),
                 square = ratio * ratio;
    Vector angle = number(0.0208351);
    for (const double term : {-0.0851330, 0.1801410, -0.3302995, 0.9998660})
      angle = hn::MulAdd(angle, square, number(term));
    angle = hn::IfThenElse(y > x, number(std::numbers::pi / 2) - angle * ratio, angle * ratio);
    angle = hn::IfThenElse(cosine_ < number(0), number(std::numbers::pi) - angle, angle);
    return hn::IfThenElseZero(y > number(0), hn::CopySign(angle + angle, sine_));
  }

 private:
  Vector sine_, cosine_;  // of half the angle, times one factor
  Vector sensitivity_;
};
