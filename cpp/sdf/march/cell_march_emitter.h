// Marching through a pruned field on the scalar targets: a ray runs the code of one cell until it leaves
// that, and crosses empty cells without a step. cell_ray_scheduler-inl.h does the same for batches.
#pragma once

#include "sdf/march/field_emitter.h"

namespace shadecast::sdf::emitted {

// Construct it before the loop over the steps of `ray`, and call one of the step functions in that loop.
class CellMarchEmitter {
 public:
  CellMarchEmitter(const FieldEmitter& field, const LocalRay& ray);

  // A step of sphere tracing, or of interval marching if the field is not a distance bound.
  StepResult emit_ray_step(const MarchPosition& position, bool any_hit) const;
  StepResult emit_cone_step(const MarchPosition& position) const;

  // After the loop: a number with the sign of the field at the ray's origin.
  Floats get_origin_value() const { return origin_value_.get(); }

 private:
  // The ray's stay in its current cell. It has the interface of NoCellLimits.
  struct Visit {
    Ints code_begin, code_end;
    Floats exit, longest_step;
    Ints remaining_steps;  // 0 if the next step must look up a cell
    Mask is_first_step;
    Floats max_relaxed_step;

    Floats clamp_distance(Floats distance) const {
      return choose(distance > longest_step, longest_step, distance);
    }
    Floats filter_relaxed_step(Floats step) const {
      return hn::IfThenElseZero(step < max_relaxed_step, step);
    }
  };
  using TakeStep = std::function<StepResult(const MarchPosition&, const Visit&)>;

  Floats emit_cell_search(Floats t) const;
  StepResult emit_step(const MarchPosition& position, const TakeStep& take_step) const;
  StepResult emit_sphere_step(const MarchPosition& position, const Visit& visit, bool any_hit) const;
  StepResult emit_interval_step(const MarchPosition& position, const Visit& visit) const;
  Floats evaluate(const Visit& visit, Floats t, Floats dilation) const;
  Floats get_max_t(Floats t) const { return ray_.end + get_ray_tolerance(ray_, t); }

  const FieldEmitter& field_;
  const LocalRay& ray_;
  Vec3<Floats> inverse_direction_;
  Variable<Visit> visit_{make_zero<Visit>()};
  Variable<Mask> is_new_{true};
  Variable<Floats> origin_value_{1.0F};
  Variable<SphereState> sphere_state_{make_zero<SphereState>()};
  Variable<IntervalState> interval_state_{{0.0F, 1.0F}};
};

}  // namespace shadecast::sdf::emitted
