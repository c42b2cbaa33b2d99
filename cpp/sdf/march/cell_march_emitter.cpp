#include "sdf/march/cell_march_emitter.h"

#include "expr/cells.h"
#include "expr/codegen/device_program.h"

namespace shadecast::sdf::emitted {
namespace {

// Long code is left as soon as a smaller cell will do.
constexpr int32_t kLongCode = 4 * expr::Cells::kShortPatch, kStepsInLongCode = 8, kStepsInShortCode = 64;

template <class V>
V evaluate_code(const FieldEmitter& field, Ints code_begin, Ints code_end, const std::vector<V>& inputs) {
  return emit_cell_code(field.field.program, field.is_interpreted, field.program_data, code_begin, code_end,
                        inputs)[0];
}

}  // namespace

CellMarchEmitter::CellMarchEmitter(const FieldEmitter& field, const LocalRay& ray)
    : field_(field), ray_(ray), inverse_direction_(invert_direction(ray.direction, all(1))) {}

// Enters the first cell from `t` on that is not empty, and returns the t at which it does so. If the ray ends
// before that, `remaining_steps` stays 0. A ray's first step is taken even in an empty cell, to learn which
// side it starts on.
Floats CellMarchEmitter::emit_cell_search(Floats t) const {
  const Variable<Floats> entry(t);
  emit_loop([&] {
    const Floats start = entry.get();
    Floats exit;
    // The cell must have clearance around the ray for its tolerance or its cone.
    const auto contains_ray = [&](const DeviceCell& cell) {
      const Floats end = start + cell.longest_stay, clearance = get_ray_tolerance(ray_, end);
      const Vec3<Floats> margin{clearance, clearance, clearance};
      const RaySpan<Floats> span =
          clip_to_box({start, end}, cell.low + margin, cell.high - margin, ray_.origin, inverse_direction_);
      exit = choose(cell.is_whole(), all(kInfinity), span.exit);
      return (clearance <= cell.max_tolerance) & (span.enter == start) & (exit > start + clearance);
    };
    const DeviceCell cell =
        get_device_tree(field_.program_data).find_cell(get_ray_point(ray_, start), contains_ray);
    const Mask stays = is_new_.get() | !cell.is_empty;
    const Ints steps =
        choose(cell.code_end - cell.code_begin > kLongCode, Ints(kStepsInLongCode), Ints(kStepsInShortCode));
    visit_.set(
        {cell.code_begin, cell.code_end, exit, cell.longest_step, choose(stays, steps, Ints(0)), true, 0});
    break_if(stays);
    entry.set(exit);
    break_if(!(exit <= get_max_t(start)));
  });
  return entry.get();
}

StepResult CellMarchEmitter::emit_step(const MarchPosition& position, const TakeStep& take_step) const {
  const Floats t = compute_if_any(visit_.get().remaining_steps == 0, position.t,
                                  [&] { return emit_cell_search(position.t); });
  Visit visit = visit_.get();
  auto miss = make_zero<StepResult>();
  miss.position = {t, position.last_t};
  return compute_if_any(visit.remaining_steps > 0, miss, [&] {
    // A relaxed step must be checked in the same visit.
    visit.max_relaxed_step = hn::IfThenElseZero(visit.remaining_steps > 1, visit.exit - t);
    StepResult step = take_step({t, position.last_t}, visit);
    const Mask leaves = step.position.t >= visit.exit;
    step.in_range = step.in_range | (leaves & (visit.exit <= get_max_t(t)));
    step.position.t = choose(leaves, visit.exit, step.position.t);
    visit.remaining_steps = hn::IfThenZeroElse(leaves, visit.remaining_steps - 1);
    visit.is_first_step = false;
    visit_.set(visit);
    is_new_.set(false);
    return step;
  });
}

Floats CellMarchEmitter::evaluate(const Visit& visit, Floats t, Floats dilation) const {
  const Vec3<Floats> point = get_ray_point(ray_, t);
  return evaluate_code<Floats>(field_, visit.code_begin, visit.code_end,
                               {point.x, point.y, point.z, dilation});
}

StepResult CellMarchEmitter::emit_sphere_step(const MarchPosition& position, const Visit& visit,
                                              bool any_hit) const {
  const Floats value =
      evaluate(visit, position.t, field_.field.fuzzy ? get_dilation(ray_, position.t) : all(0));
  origin_value_.set_where(is_new_.get(), value);
  const Variable<StepResult> result(make_zero<StepResult>());
  const auto emit_branch = [&](bool is_first) {
    SphereState state = sphere_state_.get();
    result.set(is_first ? take_first_sphere_step(field_.constants, ray_, visit, is_new_.get(), position,
                                                 value, state)
                        : take_sphere_step({.any_hit = any_hit, .dilated = field_.field.fuzzy},
                                           field_.constants, ray_, visit, position, value, state));
    sphere_state_.set(state);
  };
  emit_if(visit.is_first_step, [&] { emit_branch(true); }, [&] { emit_branch(false); });
  return result.get();
}

StepResult CellMarchEmitter::emit_interval_step(const MarchPosition& position, const Visit& visit) const {
  IntervalState state = interval_state_.get();
  const Floats stride = at_most(state.stride, visit.exit - position.t),
               dilation = get_dilation(ray_, position.t);
  const Interval range =
      evaluate_code(field_, visit.code_begin, visit.code_end,
                    make_segment_inputs(get_ray_point(ray_, position.t),
                                        get_ray_point(ray_, position.t + stride), dilation));
  const StepResult step = take_interval_step(
      ray_, position, stride,
      {evaluate(visit, position.t + stride, dilation), range.low, range.high, range.undefined}, state);
  interval_state_.set(state);
  origin_value_.set(state.side);
  return step;
}

StepResult CellMarchEmitter::emit_ray_step(const MarchPosition& position, bool any_hit) const {
  return emit_step(position, [&](const MarchPosition& start, const Visit& visit) {
    return field_.field.is_distance_bound() ? emit_sphere_step(start, visit, any_hit)
                                            : emit_interval_step(start, visit);
  });
}

StepResult CellMarchEmitter::emit_cone_step(const MarchPosition& position) const {
  return emit_step(position, [&](const MarchPosition& start, const Visit& visit) {
    return take_cone_step(field_.constants, ray_, visit, start.t, evaluate(visit, start.t, 0));
  });
}

}  // namespace shadecast::sdf::emitted
