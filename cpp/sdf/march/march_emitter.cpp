#include "sdf/march/march_emitter.h"

#include <optional>
#include <utility>

#include "sdf/march/cell_march_emitter.h"

namespace shadecast::sdf::emitted {
namespace {

constexpr int kStepsPerInterruptCheck = 4096;

// Lets CUDA approximate quotients and square roots while it lives.
class ApproximationScope {
 public:
  ApproximationScope() : previous_(std::exchange(get_builder().approximate, true)) {}
  ~ApproximationScope() { get_builder().approximate = previous_; }
  ApproximationScope(const ApproximationScope&) = delete;
  ApproximationScope& operator=(const ApproximationScope&) = delete;

 private:
  bool previous_;
};

// As MarchResult.
struct MarchProgress {
  MarchPosition position;
  Floats status, seam_clearance;
  Mask starts_at_zero;
};

using StepFunction = std::function<StepResult(const MarchPosition&)>;

MarchProgress make_start_progress(const LocalRay& ray) {
  return {make_start_position(ray), choose(ray.end >= 0, all(0), all(-1)), all(0), Mask(false)};
}

MarchProgress apply_step(const MarchProgress& progress, Mask active, const StepResult& step,
                         Ints step_count) {
  return choose(active,
                MarchProgress{step.position, get_step_status(step, convert<float>(step_count)),
                              choose(step.on_seam, step.seam_clearance, progress.seam_clearance),
                              progress.starts_at_zero | step.starts_at_zero},
                progress);
}

// Takes the steps from number `first_step` on, until no ray is active.
MarchProgress emit_step_loop(const MarchProgress& initial, int first_step, Ints max_steps,
                             const StepFunction& take_step) {
  IrBuilder& builder = get_builder();
  const bool scalar = builder.lane_count == 1;
  const Variable<MarchProgress> progress(initial);
  const Variable<Ints> step_count(first_step, false);
  const Variable<Mask> fast_path(Mask(builder.fast_path_mask));
  emit_if((initial.status == 0) & (max_steps > first_step), [&] {
    emit_loop([&] {
      const Ints remaining = max_steps - step_count.get(),
                 limit = step_count.get() + choose(remaining < kStepsPerInterruptCheck, remaining,
                                                   Ints(kStepsPerInterruptCheck));
      emit_loop([&] {
        const MarchProgress before = progress.get();
        const Ints count = step_count.get() + 1;
        if (!scalar) builder.fast_path_mask = fast_path.get().handle;
        const StepResult step = take_step(before.position);
        if (!scalar) fast_path.set(Mask(builder.fast_path_mask));
        const Mask active = scalar ? Mask(true) : before.status == 0;
        progress.set(apply_step(before, active, step, count));
        step_count.set(count);
        break_if((!is_any_set(active & step.in_range & !step.hit)) | (count == limit));
      });
      break_if((!is_any_set(progress.get().status == 0)) | (limit == max_steps));
      break_if(is_cancelled());
    });
  });
  if (!scalar) builder.fast_path_mask = fast_path.get().handle;
  return progress.get();
}

struct TracedRay {
  MarchProgress progress;
  Floats origin_value;
};

TracedRay emit_sphere_tracing(const FieldEmitter& field, const LocalRay& ray, Ints max_steps, bool any_hit) {
  const MarchProgress start = make_start_progress(ray);
  const Floats origin_value = field.evaluate(ray.origin, field.field.fuzzy ? get_dilation(ray, 0) : all(0));
  auto state = make_zero<SphereState>();
  const StepResult first =
      take_first_sphere_step(field.constants, ray, NoCellLimits{}, true, start.position, origin_value, state);
  const Variable<Floats> last_distance(state.last_distance);
  const auto take_step = [&](const MarchPosition& position) {
    state.last_distance = last_distance.get();
    const StepResult step =
        take_sphere_step(field.get_step_variant(any_hit), field.constants, ray, NoCellLimits{}, position,
                         field.evaluate(ray, position.t), state);
    last_distance.set(state.last_distance);
    return step;
  };
  return {emit_step_loop(apply_step(start, start.status == 0, first, 1), 1, max_steps, take_step),
          origin_value};
}

TracedRay emit_interval_tracing(const FieldEmitter& field, const LocalRay& ray, Ints max_steps) {
  const Variable<IntervalState> variable({all(0), all(1)});
  const auto take_step = [&](const MarchPosition& position) {
    IntervalState state = variable.get();
    const SegmentSample sample =
        field.evaluate_segment(get_ray_point(ray, position.t), get_ray_point(ray, position.t + state.stride),
                               get_dilation(ray, position.t));
    const StepResult step = take_interval_step(ray, position, state.stride, sample, state);
    variable.set(state);
    return step;
  };
  const MarchProgress progress = emit_step_loop(make_start_progress(ray), 0, max_steps, take_step);
  return {progress, variable.get().side};  // which has the sign of the value
}

TracedRay emit_tracing(const FieldEmitter& field, const LocalRay& ray, Ints max_steps, bool any_hit) {
  if (field.has_tree) {
    const CellMarchEmitter cells(field, ray);
    const MarchProgress progress =
        emit_step_loop(make_start_progress(ray), 0, max_steps,
                       [&](const MarchPosition& position) { return cells.emit_ray_step(position, any_hit); });
    return {progress, cells.get_origin_value()};
  }
  return field.field.is_distance_bound() ? emit_sphere_tracing(field, ray, max_steps, any_hit)
                                         : emit_interval_tracing(field, ray, max_steps);
}

SeamHit emit_hit(const FieldEmitter& field, const LocalRay& ray, const MarchProgress& progress,
                 bool any_hit) {
  const SeamHit unrefined{choose(progress.status > 0, progress.position.t, all(kInfinity)),
                          ray.direction * all(-1), all(0)};
  const Mask refined = needs_refinement(any_hit, ray, progress.status, progress.position.t);
  const auto refine = [&] { return choose(refined, field.refine_hit(ray, progress.position), unrefined); };
  // The fast-path mask cannot leave a branch.
  return get_builder().lane_count == 1 ? compute_if_any(refined, unrefined, refine) : refine();
}

Neighborhood emit_probes(const FieldEmitter& field, const Vec3<Floats>& point) {
  const Floats error = get_position_error(field.constants, point);
  const Variable<Neighborhood> found(make_empty_neighborhood());
  emit_for(0, kSeamProbeCount, [&](Ints probe) {
    const Vec3<Floats> offset = get_probe_offset(convert<float>(probe), error);
    found.set(add_probe(found.get(), offset, field.evaluate(point + offset, 0),
                        field.field.is_distance_bound() ? error : all(0)));
  });
  return found.get();
}

struct Attempt {
  SeamHit hit;
  MarchProgress progress;  // of the ray as it was given
};

// Attempt -1 is the ray itself, the next kSeamOffsetCount are beside it, and the last starts just inside.
Attempt emit_attempts(const FieldEmitter& field, const LocalRay& ray, Ints max_steps, bool any_hit) {
  const Variable<Attempt> best(make_zero<Attempt>());
  const Variable<Ints> attempt_index(-1);
  const Variable<Vec3<Floats>> origin(ray.origin), offset(make_zero<Vec3<Floats>>());
  emit_loop([&] {
    const Ints index = attempt_index.get();
    LocalRay offset_ray = ray;
    offset_ray.origin = origin.get();
    const TracedRay traced = emit_tracing(field, offset_ray, max_steps, any_hit);
    const SeamHit hit = emit_hit(field, offset_ray, traced.progress, any_hit);
    emit_if(
        index < 0, [&] { best.set({hit, traced.progress}); },
        [&] {
          const auto [kept, progress] = best.get();
          // An offset origin is inside if the ray starts on a face, or inside.
          const Mask starts_inside = (traced.origin_value < 0) & (ray.skipped_distance == 0);
          const SeamHit beside =
              choose(starts_inside, kept,
                     merge_offset_hit(kept, hit, ray.direction, offset.get(), progress.seam_clearance));
          best.set(
              {choose(index < kSeamOffsetCount, beside, project_offset_hit(hit, ray.direction, offset.get())),
               progress});
        });
    const Attempt kept = best.get();
    Mask goes_beside = (kept.progress.seam_clearance > 0) & (index < kSeamOffsetCount - 1);
    if (any_hit) goes_beside = goes_beside & (kept.hit.t == kInfinity);
    break_if(!(goes_beside | (kept.progress.starts_at_zero & (index < kSeamOffsetCount))));
    emit_if(
        goes_beside,
        [&] {
          attempt_index.set(index + 1);
          offset.set(get_seam_offset(ray.direction, convert<float>(index + 1), kept.progress.seam_clearance));
        },
        [&] {
          const Neighborhood around = emit_probes(field, ray.origin);
          break_if(around.has_outside | (!around.has_inside) | (ray.skipped_distance != 0));
          attempt_index.set(kSeamOffsetCount);
          offset.set(around.inward_offset);
        });
    origin.set(ray.origin + offset.get());
  });
  return best.get();
}

Attempt emit_single_attempt(const FieldEmitter& field, const LocalRay& ray, Ints max_steps, bool any_hit) {
  const MarchProgress progress = emit_tracing(field, ray, max_steps, any_hit).progress;
  const SeamHit hit = emit_hit(field, ray, progress, any_hit);
  Handle& fast_path = get_builder().fast_path_mask;
  fast_path = (Mask(fast_path) & (progress.seam_clearance == 0) & !progress.starts_at_zero).handle;
  return {hit, progress};
}

}  // namespace

LocalHit emit_march(const MarchedField& representative, bool force_interpreter, const Address& data,
                    const LocalRay& ray, Ints max_steps, bool any_hit) {
  const ApproximationScope approximation;
  const FieldEmitter field(representative, force_interpreter, data);
  const auto [hit, progress] = get_builder().target == Target::kSimd
                                   ? emit_single_attempt(field, ray, max_steps, any_hit)
                                   : emit_attempts(field, ray, max_steps, any_hit);
  return {hit.t,
          hit.normal,
          hit.error,
          -1,
          0,
          0,
          get_step_count(progress.status, convert<float>(max_steps)),
          get_stalled_at(progress.status, progress.position.t)};
}

Floats emit_cone_march(const MarchedField& representative, bool force_interpreter, const Address& data,
                       const LocalRay& cone) {
  if (!representative.is_distance_bound()) return choose(cone.end >= 0, all(0), all(kInfinity));
  const ApproximationScope approximation;
  const FieldEmitter field(representative, force_interpreter, data);
  const auto cells = field.has_tree ? std::make_optional<CellMarchEmitter>(field, cone) : std::nullopt;
  const MarchProgress progress =
      emit_step_loop(make_start_progress(cone), 0, kMaxConeSteps, [&](const MarchPosition& position) {
        if (cells) return cells->emit_cone_step(position);
        return take_cone_step(field.constants, cone, NoCellLimits{}, position.t,
                              field.evaluate(get_ray_point(cone, position.t), 0));
      });
  return get_cone_reach(progress.status, progress.position.t);
}

Floats emit_distance_bound(const MarchedField& representative, bool force_interpreter, const Address& data,
                           const Vec3<Floats>& point) {
  if (!representative.is_distance_bound()) return 0;
  const ApproximationScope approximation;
  const FieldEmitter field(representative, force_interpreter, data);
  if (field.has_tree) return 0;  // pruned code bounds the distance only within its cell
  return field.evaluate(point, 0) * field.constants.get(&MarchConstants::inverse_lipschitz);
}

}  // namespace shadecast::sdf::emitted
