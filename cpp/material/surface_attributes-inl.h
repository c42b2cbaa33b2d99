// What lights and materials read at a hit. Included for scalars and for emitted code.

// 1 where the ray meets the outside of the surface, and -1 where it meets the inside.
HWY_INLINE Floats compute_side(const Vec3<Doubles>& direction, const Vec3<Floats>& normal) {
  return hn::IfThenElse(direction.dot(convert<double>(normal)) > 0.0, Floats{-1.0F}, Floats{1.0F});
}

// Moves a hit along the normal of its visible side, clear of the surface, so that shadow rays need no bias.
HWY_INLINE Vec3<Doubles> offset_hit_position(const Vec3<Doubles>& position, const Vec3<Floats>& face_normal,
                                             Floats error) {
  const auto offset = [&](Doubles coordinate, Floats normal) {
    return coordinate + convert<double>(normal) * (convert<double>(error) + hn::Abs(coordinate) * 1e-15);
  };
  return {offset(position.x, face_normal.x), offset(position.y, face_normal.y),
          offset(position.z, face_normal.z)};
}

// Between the values at a face's corners, and exact where those are equal.
template <class Attribute>
HWY_INLINE Attribute interpolate_corners(const Attribute& a, const Attribute& b, const Attribute& c, Floats u,
                                         Floats v) {
  return a + (b - a) * u + (c - a) * v;
}

// Of unit length and on the side of `face_normal`, which replaces an `interpolated` normal of length 0.
HWY_INLINE Vec3<Floats> normalize_shading_normal(const Vec3<Floats>& interpolated,
                                                 const Vec3<Floats>& face_normal) {
  const Floats length = hn::Sqrt(interpolated.dot(interpolated));
  const Floats scale =
      hn::IfThenElse(interpolated.dot(face_normal) < 0.0F, Floats{-1.0F}, Floats{1.0F}) / length;
  const auto select = [&](Floats smooth, Floats face) {
    return hn::IfThenElse(length > 0.0F, smooth * scale, face);
  };
  return {select(interpolated.x, face_normal.x), select(interpolated.y, face_normal.y),
          select(interpolated.z, face_normal.z)};
}

// A smooth mesh is shaded as lit on some faces that look away from the light. Their edges would show as a
// jagged shadow.
HWY_INLINE Mask is_at_terminator(const Vec3<Floats>& to_light, const Vec3<Floats>& face_normal,
                                 const Vec3<Floats>& shading_normal) {
  return hn::And(to_light.dot(face_normal) <= 0.0F, to_light.dot(shading_normal) > 0.0F);
}

// From a point of a face to the smooth surface that its corner normals imply, on the side of `up`. From
// Hanika, "Hacking the Shadow Terminator" (2021).
HWY_INLINE Vec3<Doubles> compute_terminator_offset(const std::array<Vec3<Doubles>, 3>& corners,
                                                   const std::array<Vec3<Doubles>, 3>& normals, Doubles u,
                                                   Doubles v, const Vec3<Doubles>& up) {
  const Vec3<Doubles> weights{1.0 - u - v, u, v};
  const Vec3<Doubles> point = corners[0] * weights.x + corners[1] * weights.y + corners[2] * weights.z;
  const auto contribution = [&](int corner) {
    const Vec3<Doubles> normal =
        normals[corner] * hn::IfThenElse(normals[corner].dot(up) < 0.0, Doubles{-1.0}, Doubles{1.0});
    return normal * (weights[corner] * hn::Max(Doubles{0.0}, (corners[corner] - point).dot(normal)));
  };
  return contribution(0) + contribution(1) + contribution(2);
}
