// A child of a point tree's node, as seen from a point. Included for Highway's vectors and for emitted code.

// As in PointTree::Node.
struct PatchBounds {
  Vec3<Floats> low, high, centre, axis;
  Floats radius, thickness;
};

// Squared distances: to the box along each axis, and to the disc.
struct PatchDistance {
  Vec3<Floats> box;
  Floats disc;
};

HWY_INLINE PatchDistance compute_patch_distance(const PatchBounds& patch, const Vec3<Floats>& point) {
  const auto compute_square = [&](int axis) HWY_ATTR {
    const Floats gap =
        hn::Max(hn::Max(patch.low[axis] - point[axis], point[axis] - patch.high[axis]), all(0));
    return gap * gap;
  };
  const Vec3<Floats> offset = point - patch.centre;
  const Floats height = offset.dot(patch.axis);
  const Vec3<Floats> in_plane = offset - patch.axis * height;
  const Floats axial = hn::Max(hn::Abs(height) - patch.thickness, all(0)),
               radial = hn::Max(hn::Sqrt(in_plane.dot(in_plane)) - patch.radius, all(0));
  return {{compute_square(0), compute_square(1), compute_square(2)}, axial * axial + radial * radial};
}

// The patch as a flat one of `area` at its centre.
struct Dipole {
  Floats distance, height, solid_angle;
};

HWY_INLINE Dipole compute_dipole(const PatchBounds& patch, Floats area, const Vec3<Floats>& point) {
  const Vec3<Floats> offset = patch.centre - point;
  const Floats square = offset.dot(offset) + all(1e-24F), distance = hn::Sqrt(square),
               height = offset.dot(patch.axis);
  return {distance, height, area * height / (square * distance)};
}
