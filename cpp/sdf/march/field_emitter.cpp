#include "sdf/march/field_emitter.h"

#include "expr/codegen/device_program.h"

namespace shadecast::sdf::emitted {

namespace {

// emit_for, for a body that evaluates the field. The fast-path mask has to leave the loop in a Variable.
void emit_for_with_assumptions(int begin, int end, const std::function<void(Ints)>& body) {
  if (get_builder().target != Target::kSimd) return emit_for(begin, end, body);
  const Variable<Mask> valid(true);
  emit_for(begin, end,
           [&](Ints index) { valid.set(valid.get() & collect_assumptions([&] { body(index); })); });
  assume(valid.get());
}

}  // namespace

std::string get_structure(const MarchedField& field, bool force_interpreter) {
  return std::string{field.is_distance_bound() ? 's' : 'i', field.fuzzy ? 'd' : '-'} +
         get_device_structure(field.program, force_interpreter);
}

size_t write_field(const MarchedField& field, DataWriter& writer, bool force_interpreter) {
  const size_t offset = writer.append(field.get_constants());
  write_device_program(field.program, writer, force_interpreter);
  return offset;
}

FieldEmitter::FieldEmitter(const MarchedField& representative, bool force_interpreter, const Address& data)
    : field(representative),
      constants{{data}},
      program_data(data + DataWriter::align(sizeof(MarchConstants))),
      is_interpreted(force_interpreter),
      has_tree(has_device_tree(field.program, force_interpreter)) {}

template <class V>
V FieldEmitter::emit_program(const std::vector<V>& inputs) const {
  return emit_device_program(field.program, is_interpreted, program_data, inputs)[0];
}

Floats FieldEmitter::evaluate(const Vec3<Floats>& point, Floats dilation) const {
  return emit_program<Floats>({point.x, point.y, point.z, dilation});
}

Floats FieldEmitter::evaluate(const LocalRay& ray, Floats t) const {
  return evaluate(get_ray_point(ray, t), field.fuzzy ? get_dilation(ray, t) : all(0));
}

Dual FieldEmitter::evaluate_gradient(const Vec3<Floats>& point) const {
  std::vector<Dual> inputs(expr::Tape::kInputs, make_zero<Dual>());
  for (int axis = 0; axis < 3; ++axis) {
    inputs[axis].value = point[axis];
    inputs[axis].gradient[axis] = all(1);
  }
  return emit_program(inputs);
}

std::vector<Interval> make_segment_inputs(const Vec3<Floats>& from, const Vec3<Floats>& to, Floats dilation) {
  std::vector<Interval> inputs(expr::Tape::kInputs, {dilation, dilation, all(expr::kNeverNan)});
  for (int axis = 0; axis < 3; ++axis)
    inputs[axis] = {hn::Min(from[axis], to[axis]), hn::Max(from[axis], to[axis]), all(expr::kNeverNan)};
  return inputs;
}

SegmentSample FieldEmitter::evaluate_segment(const Vec3<Floats>& from, const Vec3<Floats>& to,
                                             Floats dilation) const {
  const Interval range = emit_program(make_segment_inputs(from, to, dilation));
  return {evaluate(to, dilation), range.low, range.high, range.undefined};
}

SeamHit FieldEmitter::refine_hit(const LocalRay& ray, const MarchPosition& bracket) const {
  const auto step_from = [&](const MarchPosition& limits, Floats t) {
    const Dual sample = evaluate_gradient(get_ray_point(ray, t));
    return take_newton_step(field.fuzzy, constants, ray, limits, t, sample.value, sample.gradient);
  };
  if (field.is_distance_bound()) {
    const RefinedHit hit = step_from(bracket, bracket.t);
    return {hit.t, hit.normal, get_hit_error(constants, ray, bracket.t)};
  }
  // These are loops so that the field is emitted once in each.
  const Variable<MarchPosition> narrowed(bracket);
  const Variable<Floats> crossed_value(all(0));
  emit_for_with_assumptions(-1, kBisectionCount, [&](Ints round) {
    const MarchPosition current = narrowed.get();
    const Floats value = evaluate(ray, choose(round < 0, current.t, get_midpoint(current)));
    crossed_value.set_where(round < 0, value);
    narrowed.set_where(round >= 0, bisect_bracket(current, value, crossed_value.get()));
  });
  const MarchPosition ends = narrowed.get();
  const Variable<RefinedHit> best(make_zero<RefinedHit>());
  emit_for_with_assumptions(0, 2, [&](Ints end) {
    const RefinedHit hit = step_from(ends, choose(end == 0, ends.t, ends.last_t));
    best.set(choose(end == 0, hit, choose_refined_hit(best.get(), hit)));
  });
  const RefinedHit hit = best.get();
  return {hit.t, hit.normal, get_hit_error(constants, ray, ends.t)};
}

}  // namespace shadecast::sdf::emitted
