// Rays against triangles, lane by lane, with no gaps between the triangles. Included for Highway's
// vectors and for emitted code.
//
// Corners are sheared into the plane across the ray (Woop, Benthin and Wald 2013). Rounding moves a vertex
// there, but alike for every triangle that has it, so they still fit together. Embree's own test rounds each
// edge apart, and lets through about one in a hundred of the rays that meet a vertex.

template <class Vector>
struct Corners {
  Vec3<Vector> a, b, c;
};

// With fused multiply-adds, this loses nothing to cancellation (Kahan), so a sliver keeps its normal.
HWY_INLINE Floats difference_of_products(Floats a, Floats b, Floats c, Floats d) {
  const Floats rounded = c * d;
  return hn::MulSub(a, b, rounded) - hn::MulSub(c, d, rounded);
}

HWY_INLINE Vec3<Floats> compute_normal(const Corners<Floats>& corners) {
  const Vec3<Floats> e = corners.b - corners.a, f = corners.c - corners.a;
  return {difference_of_products(e.y, f.z, e.z, f.y), difference_of_products(e.z, f.x, e.x, f.z),
          difference_of_products(e.x, f.y, e.y, f.x)};
}

// Its axes are permuted so that z is the largest component of its direction.
struct PermutedRay {
  Vec3<Floats> origin, direction;
  Floats x_per_z, y_per_z;
};

// Triangles as rays see them. Their axes are permuted like the rays'.
class WatertightTriangleTest {
 public:
  HWY_INLINE WatertightTriangleTest(const Corners<Floats>& corners, const PermutedRay& ray)
      : relative_{corners.a - ray.origin, corners.b - ray.origin, corners.c - ray.origin},
        direction_(ray.direction) {
    const auto shear = [&](const Vec3<Floats>& v) HWY_ATTR {
      return Vec3<Floats>{hn::NegMulAdd(ray.x_per_z, v.z, v.x), hn::NegMulAdd(ray.y_per_z, v.z, v.y), v.z};
    };
    sheared = {shear(relative_.a), shear(relative_.b), shear(relative_.c)};
  }

  // Whether the ray's line meets the triangle or its rim. Rounding can turn the comparison of two products
  // into a tie, but never round.
  HWY_INLINE Mask covered() const {
    const auto& [a, b, c] = sheared;
    const Floats p = b.x * c.y, q = b.y * c.x, r = c.x * a.y, s = c.y * a.x, t = a.x * b.y, u = a.y * b.x;
    return hn::Or(hn::And(hn::And(p >= q, r >= s), t >= u), hn::And(hn::And(p <= q, r <= s), t <= u));
  }

  // Where a covered triangle is met. It is NaN for one that is seen edge on, or that only ties covered.
  HWY_INLINE Floats t(Mask active) const {
    const auto& [a, b, c] = sheared;
    const auto straddles = [](Floats x, Floats y, Floats z) HWY_ATTR {
      return hn::And(hn::Min(hn::Min(x, y), z) <= all(0), hn::Max(hn::Max(x, y), z) >= all(0));
    };
    // By the plane, a level floor is exact however wide it is.
    const Vec3<Floats> normal = compute_normal(relative_),
                       terms{normal.x * direction_.x, normal.y * direction_.y, normal.z * direction_.z};
    const Floats facing = terms.x + terms.y + terms.z;
    const Floats on_plane = normal.dot(relative_.a) / facing;
    // Within rounding of the plane, only the corners' weights give a point of the triangle.
    const Mask grazing = hn::And(active, hn::Abs(facing) <= terms.sum_of_magnitudes() * all(1e-4F));
    const Floats result = compute_if_any(grazing, on_plane, [&]() HWY_ATTR {
      const auto& [p, q, r] = sheared;
      const Vec3<Floats> weights{hn::Abs(difference_of_products(q.x, r.y, q.y, r.x)),
                                 hn::Abs(difference_of_products(r.x, p.y, r.y, p.x)),
                                 hn::Abs(difference_of_products(p.x, q.y, p.y, q.x))};
      const Floats weighted = weights.dot({p.z, q.z, r.z}) / (weights.sum_of_magnitudes() * direction_.z);
      return hn::IfThenElse(grazing, weighted, on_plane);
    });
    const Mask real = hn::And(active, hn::And(straddles(a.x, b.x, c.x), straddles(a.y, b.y, c.y)));
    return hn::IfThenElse(real, result, all(std::numeric_limits<float>::quiet_NaN()));
  }

  Corners<Floats> sheared;  // the ray is at x = y = 0

 private:
  Corners<Floats> relative_;
  Vec3<Floats> direction_;
};

// What is reported about a hit. The axes are the mesh's own.
struct TriangleHit {
  HWY_INLINE TriangleHit(const Corners<Floats>& its_corners, const Vec3<Floats>& its_origin,
                         const Vec3<Floats>& its_direction)
      : corners(its_corners), origin(its_origin), direction(its_direction), normal(compute_normal(corners)) {
    normal = choose(normal.sum_of_magnitudes() > all(0), normal, direction * all(-1));
  }

  // Those of the second and third corners.
  HWY_INLINE std::array<Floats, 2> weights() const {
    const Vec3<Floats> swept = (origin - corners.a).cross(direction);
    const Floats inverse = all(1) / normal.dot(direction);
    const auto within = [](Floats x, Floats limit) HWY_ATTR { return at_most(limit, at_least(all(0), x)); };
    const Floats u = within((corners.a - corners.c).dot(swept) * inverse, all(1));
    return {u, within((corners.b - corners.a).dot(swept) * inverse, all(1) - u)};
  }

  // How far from the hit the surface may be. Rounding grows with the coordinates involved, but only along the
  // normal does it matter.
  HWY_INLINE Floats error(Floats t) const {
    const Vec3<Floats> travel = direction * t;
    const auto along = [&](Floats Vec3<Floats>::* axis) HWY_ATTR {
      const Floats corner =
          Vec3<Floats>{corners.a.*axis, corners.b.*axis, corners.c.*axis}.largest_magnitude();
      return hn::Abs(normal.*axis) * (corner + hn::Abs(origin.*axis) + hn::Abs(travel.*axis));
    };
    const Floats weighted = along(&Vec3<Floats>::x) + along(&Vec3<Floats>::y) + along(&Vec3<Floats>::z);
    return all(2 * kRelativeNoise) * (weighted / normal.largest_magnitude() + travel.largest_magnitude());
  }

  Corners<Floats> corners;
  Vec3<Floats> origin, direction, normal;
};
