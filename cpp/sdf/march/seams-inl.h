// Where two solids touch, their union's field is 0 without changing sign, as it is on the face of a flush
// cut. A ray that starts at such a zero or runs along one is traced again from a small offset. This is
// included after march_steps-inl.h, in the same way.

inline constexpr int kSeamProbeCount = 6, kSeamOffsetCount = 4;

// What the field is right beside a point.
struct Neighborhood {
  Mask has_inside, has_outside;
  Vec3<Floats> inward_offset;  // to a probe that is inside, if there is one
};

struct SeamHit {
  Floats t;
  Vec3<Floats> normal;
  Floats error;
};

HWY_INLINE Floats get_position_error(Record<MarchConstants> constants, const Vec3<Floats>& point) {
  return all(kRelativeNoise) * (point.largest_magnitude() + constants.get(&MarchConstants::least_size)) *
         constants.get(&MarchConstants::probe_scale);
}

// The probes are at right angles, and oblique, because seams tend to follow the axes.
HWY_INLINE Vec3<Floats> get_probe_offset(Floats probe_index, Floats position_error) {
  const Floats pair = hn::Floor(probe_index * all(0.5F));
  const Vec3<Floats> direction =
      choose(pair == all(0), broadcast3(2.0F, 3.0F, 6.0F),
             choose(pair == all(1), broadcast3(3.0F, -6.0F, 2.0F), broadcast3(6.0F, 2.0F, -3.0F)));
  return direction * hn::IfThenElse(pair + pair == probe_index, position_error, hn::Neg(position_error));
}

HWY_INLINE Neighborhood make_empty_neighborhood() {
  return {make_false_mask(), make_false_mask(), broadcast3(0.0F, 0.0F, 0.0F)};
}

HWY_INLINE Neighborhood add_probe(const Neighborhood& known, const Vec3<Floats>& offset, Floats value,
                                  Floats value_error) {
  const Mask inside = value < hn::Neg(value_error);
  return {hn::Or(known.has_inside, inside), hn::Or(known.has_outside, value > value_error),
          choose(inside, offset, known.inward_offset)};
}

// Offset number `offset_index` of those at a distance of `clearance` around a ray.
HWY_INLINE Vec3<Floats> get_seam_offset(const Vec3<Floats>& direction, Floats offset_index,
                                        Floats clearance) {
  const Mask along_z =
      hn::Max(hn::Abs(direction.x), hn::Abs(direction.y)) <= hn::Abs(direction.z) * all(1e-5F);
  const Vec3<Floats> across = choose(along_z, Vec3<Floats>{all(0), hn::Neg(direction.z), direction.y},
                                     Vec3<Floats>{hn::Neg(direction.y), direction.x, all(0)});
  const Mask odd = hn::Or(offset_index == all(1), offset_index == all(3));
  const Floats scale = hn::IfThenElse(offset_index < all(2), clearance, hn::Neg(clearance)) /
                       hn::Sqrt(compute_fused_dot(across, across));
  return (across * hn::IfThenElse(odd, all(-0.6F), all(0.8F)) +
          direction.cross(across) * hn::IfThenElse(odd, all(0.8F), all(0.6F))) *
         scale;
}

// Slides the hit of a ray that was moved by `offset` along its tangent plane, onto the original ray.
HWY_INLINE SeamHit project_offset_hit(const SeamHit& hit, const Vec3<Floats>& direction,
                                      const Vec3<Floats>& offset) {
  const Floats length = hn::Sqrt(compute_fused_dot(offset, offset)),
               lag = compute_fused_dot(hit.normal, offset) / compute_fused_dot(hit.normal, direction);
  return {hit.t + hn::IfThenElseZero(hn::Abs(lag) < length * all(4), lag), hit.normal, hit.error + length};
}

HWY_INLINE SeamHit choose_seam_hit(Mask mask, const SeamHit& a, const SeamHit& b) {
  return {hn::IfThenElse(mask, a.t, b.t), choose(mask, a.normal, b.normal),
          hn::IfThenElse(mask, a.error, b.error)};
}

HWY_INLINE Floats get_entry_cosine(const SeamHit& hit, const Vec3<Floats>& direction) {
  return hn::IfThenElseZero(hit.t < all(kInfinity), hn::Neg(compute_fused_dot(hit.normal, direction)) /
                                                        hn::Sqrt(compute_fused_dot(hit.normal, hit.normal)));
}

// `offset_hit` replaces `hit` where it is nearer by more than the slope of a shared surface explains.
HWY_INLINE SeamHit merge_offset_hit(const SeamHit& hit, SeamHit offset_hit, const Vec3<Floats>& direction,
                                    const Vec3<Floats>& offset, Floats clearance) {
  const Floats cosine = get_entry_cosine(offset_hit, direction),
               steepest = at_least(at_least(all(1e-20F), cosine), get_entry_cosine(hit, direction));
  const Mask nearer = offset_hit.t + all(2) * clearance / steepest < hit.t;
  // Alongside a wall, the gradient is the wall's.
  offset_hit.normal = choose(cosine < all(1e-4F), direction * all(-1), offset_hit.normal);
  return choose_seam_hit(nearer, project_offset_hit(offset_hit, direction, offset), hit);
}
