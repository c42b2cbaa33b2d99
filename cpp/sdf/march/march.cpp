#include "sdf/march/march.h"

#include "base/simd.h"
#include "expr/cells.h"
#include "expr/codegen/ir_control_flow.h"
#include "expr/interpreter.h"
#include "sdf/march/hit_refinement.h"
#include "sdf/march/seams.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/march/march.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "sdf/march/cell_ray_scheduler-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {
namespace {

// What the three kinds of marching share: a scheduler, and the interpreter that evaluates its rays' points.
template <class Scheduler>
class Stepper {
 public:
  Stepper(const MarchedField& its_field, const LocalRays& rays, const TraceOptions& options,
          MarchResult& result)
      : scheduler(its_field.program, rays),
        field(its_field),
        constants(its_field.get_constants()),
        any_hit(options.any_hit),
        interpreter(its_field.program),
        result_(result) {}

  Scheduler scheduler;

 protected:
  using Vector = Scheduler::Vector;

  template <class Register>
  HWY_INLINE const Register& evaluate(expr::Machine<Register>& machine) {
    scheduler.run_code(machine.inputs(), field.program);
    return machine.output(0);
  }

  HWY_INLINE const Column<float>& evaluate_at_t(bool dilated) {
    Column<float>* inputs = interpreter.inputs();
    const int count = scheduler.get_lane_count();
    for (int i = 0; i < count; i += kLanes) {
      const Vector vector = scheduler.get_vector(i);
      const LocalRay ray = vector.get_ray();
      store3(get_ray_point(ray, vector.get(kT)), inputs, i);
      if (field.fuzzy)
        store(dilated ? get_dilation(ray, vector.get(kT)) : all(0), inputs[kToleranceInput], i);
    }
    for (int input = 0; input < (field.fuzzy ? 4 : 3); ++input) pad_column(inputs[input], count);
    return evaluate(interpreter);
  }

  HWY_INLINE void apply_step(int lane, const Vector& vector, const StepResult& step, int step_index) {
    const Mask on_seam = hn::And(vector.is_active(), step.on_seam);
    if (HWY_UNLIKELY(!hn::AllFalse(kFloats, on_seam)))
      record_seams(scheduler.get_ray_indices(vector), hn::IfThenElseZero(on_seam, step.seam_clearance));
    if (HWY_UNLIKELY(!hn::AllFalse(kFloats, hn::And(vector.is_active(), step.starts_at_zero))))
      result_.starts_at_zero = true;
    scheduler.apply_step(lane, vector, step, step_index);
  }

  const MarchedField& field;
  const MarchConstants constants;
  const bool any_hit;
  expr::Interpreter interpreter;

 private:
  HWY_NOINLINE void record_seams(Floats ray_indices, Floats clearances) {
    Column<float> indices, values;
    store(ray_indices, indices, 0);
    store(clearances, values, 0);
    Column<float>& recorded =
        result_.seam_clearance ? *result_.seam_clearance : result_.seam_clearance.emplace();
    for (int i = 0; i < kLanes; ++i) {
      if (values[i] > 0) recorded[static_cast<int>(indices[i])] = values[i];
    }
  }

  MarchResult& result_;
};

template <template <int> class Scheduler>
class SphereStepper : public Stepper<Scheduler<kSphereColumns>> {
 public:
  static constexpr int kCost = 1;

  using Stepper<Scheduler<kSphereColumns>>::Stepper;

  HWY_INLINE void step(int step_index) {
    const Column<float>& values = this->evaluate_at_t(true);
    if (step_index == 0) return take_first_steps(values);
    if (this->any_hit) return take_steps<StepVariant{.any_hit = true}>(step_index, values);
    if (this->field.fuzzy) return take_steps<StepVariant{.dilated = true}>(step_index, values);
    take_steps<StepVariant{}>(step_index, values);
  }

 private:
  void take_first_steps(const Column<float>& values) {
    for (int i = 0, count = this->scheduler.get_lane_count(); i < count; i += kLanes) {
      const auto vector = this->scheduler.get_vector(i);
      SphereState state{all(0), vector.get(kSphereSide), all(0)};
      const StepResult step =
          take_first_sphere_step(make_record(this->constants), vector.get_ray(), vector, vector.is_new(),
                                 vector.get_position(), load(values, i), state);
      vector.set(kLastDistance, state.last_distance);
      vector.set(kSphereSide, state.side);
      vector.set(kOriginError, state.origin_error);
      this->apply_step(i, vector, step, 0);
    }
  }

  template <StepVariant kVariant>
  void take_steps(int step_index, const Column<float>& values) {
    for (int i = 0, count = this->scheduler.get_lane_count(); i < count; i += kLanes) {
      const auto vector = this->scheduler.get_vector(i);
      SphereState state{vector.get(kLastDistance), vector.get(kSphereSide), vector.get(kOriginError)};
      const StepResult step = take_sphere_step(kVariant, make_record(this->constants), vector.get_ray(),
                                               vector, vector.get_position(), load(values, i), state);
      vector.set(kLastDistance, state.last_distance);
      this->apply_step(i, vector, step, step_index);
    }
  }
};

template <template <int> class Scheduler>
class IntervalStepper : public Stepper<Scheduler<kIntervalColumns>> {
 public:
  static constexpr int kCost = 6;

  using Stepper<Scheduler<kIntervalColumns>>::Stepper;

  HWY_INLINE void step(int step_index) {
    const int count = this->scheduler.get_lane_count();
    for (int i = 0; i < count; i += kLanes) {
      const auto vector = this->scheduler.get_vector(i);
      if (step_index == 0) {
        vector.set(kStride, hn::IfThenZeroElse(vector.is_new(), vector.get(kStride)));
        vector.set(kIntervalSide, hn::IfThenElse(vector.is_new(), all(1), vector.get(kIntervalSide)));
      }
      const LocalRay ray = vector.get_ray();
      const Floats t = vector.get(kT), dilation = get_dilation(ray, t);
      const Vec3<Floats> from = get_ray_point(ray, t),
                         to = get_ray_point(ray, t + vector.clamp_stride(vector.get(kStride)));
      set_input(0, i, from.x, to.x);
      set_input(1, i, from.y, to.y);
      set_input(2, i, from.z, to.z);
      set_input(kToleranceInput, i, dilation, dilation);
    }
    for (int i = count; i < padded(count); i += kLanes) {
      for (int input = 0; input < expr::Tape::kInputs; ++input) set_input(input, i, all(0), all(0));
    }
    const Column<float>& values = this->evaluate(this->interpreter);
    const expr::IntervalColumn& range = this->evaluate(ranges_);
    for (int i = 0; i < count; i += kLanes) {
      const auto vector = this->scheduler.get_vector(i);
      IntervalState state{vector.get(kStride), vector.get(kIntervalSide)};
      const StepResult step = take_interval_step(
          vector.get_ray(), vector.get_position(), vector.clamp_stride(state.stride),
          {load(values, i), load(range.low, i), load(range.high, i), load(range.undefined, i)}, state);
      vector.set(kStride, state.stride);
      vector.set(kIntervalSide, state.side);
      this->apply_step(i, vector, step, step_index);
    }
  }

 private:
  // For the range over a segment, and for the value at its far end.
  HWY_INLINE void set_input(int input, int lane, Floats from, Floats to) {
    store(to, this->interpreter.inputs()[input], lane);
    store(hn::Min(from, to), ranges_.inputs()[input].low, lane);
    store(hn::Max(from, to), ranges_.inputs()[input].high, lane);
    store(all(expr::kNeverNan), ranges_.inputs()[input].undefined, lane);
  }

  expr::IntervalInterpreter ranges_{this->field.program};
};

template <template <int> class Scheduler>
class ConeStepper : public Stepper<Scheduler<kSharedColumns>> {
 public:
  static constexpr int kCost = 1;

  using Stepper<Scheduler<kSharedColumns>>::Stepper;

  HWY_INLINE void step(int step_index) {
    const Column<float>& values = this->evaluate_at_t(false);
    for (int i = 0, count = this->scheduler.get_lane_count(); i < count; i += kLanes) {
      const auto vector = this->scheduler.get_vector(i);
      const StepResult step = take_cone_step(make_record(this->constants), vector.get_ray(), vector,
                                             vector.get(kT), load(values, i));
      this->scheduler.apply_step(i, vector, step, step_index);
    }
  }
};

template <template <template <int> class> class AnyStepper>
void run_stepper(const MarchedField& field, const LocalRays& rays, const TraceOptions& options,
                 MarchResult& result) {
  if (field.program.cells) {
    AnyStepper<CellRayScheduler> stepper(field, rays, options, result);
    stepper.scheduler.march(stepper, options.max_steps, result);
  } else {
    AnyStepper<RayScheduler> stepper(field, rays, options, result);
    stepper.scheduler.march(stepper, options.max_steps, result);
  }
}

const expr::codegen::JitKernel* find_kernel(const MarchedField& field, KernelKind kind,
                                            const LocalRays& rays) {
  return field.kernels == nullptr
             ? nullptr
             : field.kernels->find_kernel(field, kind, padded(rays.count), emit_batch_kernel);
}

// Returns false if the ahead-of-time code must refine the hits.
bool run_refinement(const expr::codegen::JitKernel* kernel, const MarchedField& field, const LocalRays& rays,
                    const MarchResult& result, uint64_t hit_vectors, LocalHits& hits) {
  if (kernel == nullptr) return false;
  const RefinementArguments arguments{field.kernels->get_data(), &rays, &result, &hits, hit_vectors};
  const bool finished = kernel->get_function<RefinementFunction>(1)(&arguments) != 0;
  expr::codegen::rethrow_interrupt();
  if (finished) return true;
  for (int i = 0; i < padded(rays.count); i += kLanes)
    store(hn::IfThenElse(load(result.status, i) > all(0), load(result.t, i), all(kInfinity)), hits.t, i);
  return false;
}

// Returns false if the ahead-of-time code must march the rays.
template <int kColumns>
bool run_kernel(const expr::codegen::JitKernel* kernel, const MarchedField& field, const LocalRays& rays,
                int max_steps, MarchResult& result) {
  if (kernel == nullptr) return false;
  RayScheduler<kColumns> scheduler(field.program, rays);
  const bool finished = scheduler.march_compiled(kernel->get_function<MarchLoopFunction>(0),
                                                 field.kernels->get_data(), max_steps, result);
  expr::codegen::rethrow_interrupt();
  return finished;
}

}  // namespace

void trace_rays(const MarchedField& field, const LocalRays& rays, const TraceOptions& options,
                LocalHits& hits, MarchResult& result) {
  const auto* kernel =
      find_kernel(field, options.any_hit ? KernelKind::kAnyHit : KernelKind::kNearestHit, rays);
  if (!run_kernel<kSphereColumns>(kernel, field, rays, options.max_steps, result))
    (field.is_distance_bound() ? run_stepper<SphereStepper> : run_stepper<IntervalStepper>)(field, rays,
                                                                                            options, result);
  const Floats max_steps = all(static_cast<float>(options.max_steps));
  const bool details = options.details, any_hit = options.any_hit;
  const int end = padded(rays.count);
  uint64_t hit_vectors = 0;  // without meaning where vectors are too narrow for a kernel, but for being 0
  for (int i = 0; i < end; i += kLanes) {
    const Floats t = load(result.t, i), status = load(result.status, i);
    const Mask refined = needs_refinement(any_hit, load_ray(rays, i), status, t);
    hit_vectors |= uint64_t{!hn::AllFalse(kFloats, refined)} << (i / kLanes % 64);
    store(hn::IfThenElse(refined, t, all(kInfinity)), hits.t, i);
    if (!details) continue;
    store(get_stalled_at(status, t), hits.stalled_at, i);
    store(get_step_count(status, max_steps), hits.steps, i);
  }
  if (hit_vectors != 0 && (any_hit || !run_refinement(kernel, field, rays, result, hit_vectors, hits)))
    refine_hits(field, rays, result, details, hits);
  for (int i = 0; any_hit && i < end; i += kLanes) {
    const Floats t = load(result.t, i);
    update(hn::And(load(result.status, i) > all(0), is_well_before_end(load_ray(rays, i), t)), t, hits.t, i);
  }
}

void trace_cones(const MarchedField& field, const LocalRays& cones, Column<float>& reach) {
  MarchResult result;
  if (!run_kernel<kSharedColumns>(find_kernel(field, KernelKind::kCone, cones), field, cones, kMaxConeSteps,
                                  result))
    run_stepper<ConeStepper>(field, cones, {.max_steps = kMaxConeSteps}, result);
  for (int i = 0; i < padded(cones.count); i += kLanes)
    store(get_cone_reach(load(result.status, i), load(result.t, i)), reach, i);
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {

HWY_EXPORT(trace_rays);
HWY_EXPORT(trace_cones);

void march_rays(const MarchedField& field, const LocalRays& rays, const TraceOptions& options,
                LocalHits& hits) {
  MarchResult result;
  HWY_DYNAMIC_DISPATCH(trace_rays)(field, rays, options, hits, result);
  const auto trace_offset_rays = [&](const LocalRays& offset_rays, LocalHits& offset_hits) {
    MarchResult ignored;
    HWY_DYNAMIC_DISPATCH(trace_rays)(field, offset_rays, {.max_steps = options.max_steps, .details = true},
                                     offset_hits, ignored);
  };
  if (result.seam_clearance) {
    Column<float>& clearance = *result.seam_clearance;
    for (int i = 0; options.any_hit && i < rays.count; ++i) {
      if (hits.t[i] < kInfinity) clearance[i] = 0;
    }
    retrace_beside_seams(field, rays, clearance, trace_offset_rays, hits);
  }
  if (result.starts_at_zero) retrace_from_seams(field, rays, trace_offset_rays, hits);
}

void march_cones(const MarchedField& field, const LocalRays& cones, Column<float>& reach) {
  HWY_DYNAMIC_DISPATCH(trace_cones)(field, cones, reach);
}

}  // namespace shadecast::sdf
#endif
