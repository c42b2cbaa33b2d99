// One step of each kind of marching, for one vector of rays. This is included inside a namespace that defines
// the vector types and has the contents of geometry/.

// What is known when the code is compiled.
struct StepVariant {
  bool any_hit = false;
  bool dilated = false;  // MarchedField::fuzzy
};

// The limits that a cell of a pruned field puts on a step. A field that is marched as a whole has none.
struct NoCellLimits {
  static HWY_INLINE Floats clamp_distance(Floats distance) { return distance; }
  static HWY_INLINE Floats filter_relaxed_step(Floats step) { return step; }
};

// The ray has not crossed the surface at `last_t`. After a hit it has at `t`, so the two bracket the surface.
struct MarchPosition {
  Floats t, last_t;
};

struct StepResult {
  MarchPosition position;
  Mask hit;
  Mask in_range;          // false for a miss; without meaning for a hit
  Mask on_seam;           // the ray runs along a zero of the field: see seams-inl.h
  Floats seam_clearance;  // where `on_seam` is set
  Mask starts_at_zero;
};

HWY_INLINE Mask make_false_mask() { return all(1) < all(0); }

HWY_INLINE MarchPosition make_start_position(const LocalRay& ray) {
  return {all(0), ray.tolerance * all(-4)};
}

// The field's tolerance input. It grows from 0 at the start of a ray, so that one can leave a dilated
// surface.
HWY_INLINE Floats get_dilation(const LocalRay& ray, Floats t) {
  return hn::Min(get_ray_tolerance(ray, t), (t + ray.skipped_distance) * all(0.03F));
}

// Whether a hit at `t` is before the end of the ray however it is refined.
HWY_INLINE Mask is_well_before_end(const LocalRay& ray, Floats t) {
  return hn::MulAdd(get_ray_tolerance(ray, t), all(4), t) < ray.end;
}

// A status is 0 while a ray is active, 1 + steps after a hit, and -1 - steps after a miss.
HWY_INLINE Floats get_step_status(const StepResult& step, Floats step_count) {
  return hn::IfThenElse(step.hit, step_count + all(1),
                        hn::IfThenZeroElse(step.in_range, all(-1) - step_count));
}

// These four read the status with which a ray ended. It is 0 if the ray ran out of steps.
HWY_INLINE Floats get_step_count(Floats status, Floats max_steps) {
  return hn::IfThenElse(status == all(0), max_steps, hn::Abs(status) - all(1));
}
HWY_INLINE Floats get_stalled_at(Floats status, Floats t) {
  return hn::IfThenElse(status == all(0), t, all(kInfinity));
}
HWY_INLINE Floats get_cone_reach(Floats status, Floats t) {
  return hn::IfThenElse(status < all(0), all(kInfinity), t);
}
HWY_INLINE Mask needs_refinement(bool any_hit, const LocalRay& ray, Floats status, Floats t) {
  return any_hit ? hn::AndNot(is_well_before_end(ray, t), status > all(0)) : status > all(0);
}

// Sphere tracing (Hart 1996) that stops only after a change of sign. Within the tolerance it aims by the
// secant at a point just behind the surface, so it finds walls far thinner than the tolerance. Further out it
// takes relaxed steps, and goes back if their spheres leave a gap (Balint and Valasek 2018).
struct SphereState {
  Floats last_distance;  // infinite after going back
  Floats side;           // distance = value * side; negative for a ray that started inside
  Floats origin_error;   // the rounding error of the distance at t = 0
};

struct DistanceSample {
  Floats distance, rounding_error, tolerance, safe_step;
  Mask crossed, in_range;
};

HWY_INLINE DistanceSample make_distance_sample(const LocalRay& ray, Floats t, Floats distance,
                                               Floats origin_error) {
  const Floats error = hn::MulAdd(t, all(kRelativeNoise), origin_error),
               tolerance = get_ray_tolerance(ray, t), safe_step = hn::MulAdd(error, all(2), distance);
  return {distance,          error,
          tolerance,         safe_step,
          safe_step < error, t + safe_step <= hn::MulAdd(tolerance, all(2), ray.end)};  // false for NaN
}

// The first step of a ray, or its first in a cell, which is never relaxed. `state.side` is read only in the
// lanes where `is_new` is not set.
template <class Limits>
HWY_INLINE StepResult take_first_sphere_step(Record<MarchConstants> constants, const LocalRay& ray,
                                             const Limits& limits, Mask is_new, const MarchPosition& position,
                                             Floats value, SphereState& state) {
  const Floats error = hn::MulAdd(ray.origin.largest_magnitude() + constants.get(&MarchConstants::least_size),
                                  all(kRelativeNoise), all(1e-30F));
  const Floats outward =
      hn::IfThenElse(is_new, constants.get(&MarchConstants::inverse_lipschitz), state.side);
  const Mask at_origin = hn::And(is_new, ray.skipped_distance == all(0)),
             inside = hn::And(at_origin, value * outward < hn::Neg(error));
  const Floats side = hn::IfThenElse(inside, hn::Neg(outward), outward), t = position.t;
  const DistanceSample sample = make_distance_sample(ray, t, limits.clamp_distance(value * side), error);
  state = {sample.distance, side, error};
  return {{hn::IfThenElse(sample.crossed, t, t + sample.safe_step),
           hn::IfThenElse(sample.crossed, position.last_t, t)},
          sample.crossed,
          sample.in_range,
          make_false_mask(),
          all(0),
          hn::And(at_origin, hn::Abs(value * outward) <= error)};
}

template <class Limits>
HWY_INLINE StepResult take_sphere_step(StepVariant variant, Record<MarchConstants> constants,
                                       const LocalRay& ray, const Limits& limits,
                                       const MarchPosition& position, Floats value, SphereState& state) {
  const auto [t, last_t] = position;
  const auto [distance, error, tolerance, safe_step, crossed, in_range] =
      make_distance_sample(ray, t, limits.clamp_distance(value * state.side), state.origin_error);
  const Floats last_step = t - last_t, decrease = state.last_distance - distance;

  // One division gives either the secant's step to the surface, or the step after which the next empty sphere
  // will just touch this one if the field goes on as it has.
  const Mask near_surface = safe_step < tolerance;
  const Mask uses_secant =
      variant.any_hit ? hn::Or(near_surface, last_step < decrease * all(4)) : near_surface;
  const Floats extrapolated =
      safe_step * (last_step / hn::IfThenElse(uses_secant, at_least(all(1e-30F), decrease),
                                              at_least(last_step * all(0.3F), last_step + decrease)));
  Floats relaxed_step = extrapolated * all(1.9F);
  if (variant.any_hit) {
    // An any-hit ray needs only an interior point, so it steps 1.3 times the secant's estimate.
    const Floats past_surface = extrapolated * all(1.3F);
    relaxed_step = hn::IfThenElse(uses_secant,
                                  hn::IfThenElseZero(is_well_before_end(ray, t + past_surface), past_surface),
                                  relaxed_step);
  }
  const Floats step = at_least(safe_step, hn::IfThenElse(near_surface, at_most(tolerance, extrapolated),
                                                         limits.filter_relaxed_step(relaxed_step)));

  // Well behind the surface, the gradient may be that of another face, or of a seam between two solids. So a
  // step that ends there is checked for a gap however short it was.
  const Floats last_safe_step = hn::MulAdd(error, all(2), state.last_distance);
  const Floats unchecked_step =
      variant.any_hit || variant.dilated
          ? tolerance
          : hn::IfThenZeroElse(distance < hn::MulAdd(last_safe_step, all(-0.01F), error * all(-8)),
                               tolerance);
  const Mask gap = t > last_t + hn::Max(unchecked_step, last_safe_step + at_least(all(0), distance));
  Mask hit = hn::AndNot(gap, crossed);
  if (variant.any_hit) hit = hn::Or(hit, hn::And(crossed, is_well_before_end(ray, t)));

  state.last_distance = hn::IfThenElse(gap, all(kInfinity), distance);
  return {{hn::IfThenElse(hit, t, hn::IfThenElse(gap, last_t + last_safe_step, t + step)),
           hn::IfThenElse(hn::Or(gap, crossed), last_t, t)},
          hit,
          hn::Or(gap, in_range),
          hn::AndNot(crossed, hn::And(distance <= error, hn::Abs(decrease) <= last_step * all(0.002F))),
          error * constants.get(&MarchConstants::seam_clearance),
          make_false_mask()};
}

// For fields that are not distance bounds: advances only over segments where interval arithmetic shows that
// the sign holds (Mitchell 1990), or that are no longer than the tolerance.
struct IntervalState {
  Floats stride;  // 0 before the first step
  Floats side;    // 1 before the first step
};

// The field at the far end of a segment, and its range over the segment.
struct SegmentSample {
  Floats value, low, high, undefined;
};

// `stride` is the segment's length: state.stride, or less at the end of a cell.
HWY_INLINE StepResult take_interval_step(const LocalRay& ray, const MarchPosition& position, Floats stride,
                                         const SegmentSample& sample, IntervalState& state) {
  const Floats t = position.t, tolerance = get_ray_tolerance(ray, t) + all(1e-12F);
  const Mask is_new = state.stride == all(0);
  const Mask inside = hn::And(is_new, hn::And(sample.value < all(0), ray.skipped_distance == all(0)));
  const Floats side = hn::IfThenElse(inside, all(-1), state.side);
  const Floats lowest = hn::Min(sample.low * side, sample.high * side);
  const Mask crossed = sample.value * side < all(0), shortest = stride <= tolerance,
             on_seam = hn::Or(lowest == all(0), sample.value == all(0));
  const Mask empty = hn::AndNot(crossed, hn::Or(lowest >= all(0), sample.undefined == all(expr::kAlwaysNan)));
  const Floats next_t = t + hn::IfThenElseZero(hn::Or(empty, shortest), stride), remaining = ray.end - next_t;
  const Floats next_stride = hn::IfThenElse(
      is_new, tolerance * all(64), hn::IfThenElse(empty, state.stride * all(1.5F), stride * all(0.4F)));
  state = {hn::Max(hn::Min(next_stride, remaining), tolerance), side};
  // A hit lies up to the tolerance deep, and must be nearer to its own face than to the seam.
  return {{next_t, hn::IfThenElse(next_t > t, t, position.last_t)},
          hn::And(crossed, shortest),
          remaining >= hn::Neg(tolerance),
          on_seam,
          tolerance * all(3),
          hn::And(is_new, on_seam)};
}

// Advances a cone for as long as the field's empty sphere holds its whole cross-section.
template <class Limits>
HWY_INLINE StepResult take_cone_step(Record<MarchConstants> constants, const LocalRay& cone,
                                     const Limits& limits, Floats t, Floats value) {
  const Floats radius = get_ray_tolerance(cone, t),
               distance = limits.clamp_distance(value * constants.get(&MarchConstants::inverse_lipschitz));
  const Floats step = at_least(all(0), distance - radius) * (all(1) / (all(1) + cone.tolerance_growth));
  return {{t + step, t},    step <= radius * all(0.25F), t + step <= cone.end, make_false_mask(), all(0),
          make_false_mask()};
}
