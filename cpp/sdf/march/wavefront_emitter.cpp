#include "sdf/march/wavefront_emitter.h"

#include "expr/codegen/instruction_emitter.h"
#include "expr/interpreter.h"

namespace shadecast::sdf::emitted {

std::unique_ptr<IrBuilder> make_simd_builder() {
  return std::make_unique<IrBuilder>(Target::kSimd, expr::vector_unit().lanes, expr::vector_unit().fused);
}

void define_simd_kernel(const std::string& name, const std::function<Ints(const Address&)>& body) {
  IrBuilder& builder = get_builder();
  builder.define_function("i32 @" + name + "(ptr %arguments)", [&] {
    const Ints result = body({{builder.make_operand(Type::kPointer, "%arguments")}});
    builder.emit_statement("ret " + builder.get_typed_text(result.handle));
  });
}

WavefrontEmitter::WavefrontEmitter(const MarchedField& representative, const Address& field_data,
                                   KernelKind kind, const Location<LocalRays>& rays, const Address& state)
    : field_(representative, false, field_data),
      program_data_(field_data + DataWriter::align(sizeof(MarchConstants))),
      kind_(kind),
      rays_(rays),
      state_(state) {}

void WavefrontEmitter::initialize_state(Longs vectors) const {
  emit_for_each_group(vectors, 1, [&](Group group) {
    const LocalRay ray = group[0].load_ray(rays_);
    const MarchPosition position = make_start_position(ray);
    group[0].store(get_column(kT), position.t);
    group[0].store(get_column(kLastT), position.last_t);
    group[0].store(get_column(kStatus), choose(ray.end >= 0, all(0), all(-1)));
    if (kind_ == KernelKind::kCone || field_.field.is_distance_bound()) return;
    group[0].store(get_column(kStride), 0);
    group[0].store(get_column(kIntervalSide), 1);
  });
}

// The vectors take turns by instruction, so that they hide each other's latency.
std::vector<WavefrontEmitter::FieldSample> WavefrontEmitter::evaluate_group(Group group) const {
  const expr::Tape& tape = *field_.field.program.tape;
  std::vector<InstructionEmitter<Floats>> emitters;
  emitters.reserve(group.size());
  for (const ColumnVector& vector : group) {
    const LocalRay ray = vector.load_ray(rays_);
    const Floats t = vector.load(get_column(kT));
    const Vec3<Floats> point = get_ray_point(ray, t);
    const std::array inputs{point.x, point.y, point.z,
                            kind_ == KernelKind::kCone ? all(0) : get_dilation(ray, t)};
    emitters.emplace_back(tape, program_data_, program_data_ + static_cast<int64_t>(get_uniforms_size(tape)),
                          [inputs](uint32_t index) { return inputs.at(index); });
  }
  IrBuilder& builder = get_builder();
  std::vector<FieldSample> samples(group.size(), {all(0), true});
  collect_assumptions([&] {
    for (const expr::Instruction& instruction : tape.instructions) {
      for (size_t i = 0; i < group.size(); ++i) {
        builder.fast_path_mask = samples[i].valid.handle;
        emitters[i].emit({&instruction, 1});
        samples[i].valid = Mask(builder.fast_path_mask);
        if (is_modified_ordering(instruction))
          builder.assumed_numbers.insert(emitters[i].read_register(instruction.out).handle.id);
      }
    }
  });
  for (size_t i = 0; i < group.size(); ++i) samples[i].value = emitters[i].read_outputs()[0];
  return samples;
}

StepResult WavefrontEmitter::take_step(const ColumnVector& vector, Floats value, bool is_first,
                                       Columns& own_columns) const {
  const auto load = [&](int column) { return vector.load(get_column(column)); };
  const LocalRay ray = vector.load_ray(rays_);
  const MarchPosition position{load(kT), load(kLastT)};
  if (kind_ == KernelKind::kCone)
    return take_cone_step(field_.constants, ray, NoCellLimits{}, position.t, value);
  if (!field_.field.is_distance_bound()) {
    IntervalState state{load(kStride), load(kIntervalSide)};
    const SegmentSample sample =
        field_.evaluate_segment(get_ray_point(ray, position.t), get_ray_point(ray, position.t + state.stride),
                                get_dilation(ray, position.t));
    const StepResult step = take_interval_step(ray, position, state.stride, sample, state);
    own_columns = {state.stride, state.side};
    return step;
  }
  SphereState state{load(kLastDistance), load(kSphereSide), load(kOriginError)};
  if (is_first) {
    const StepResult step =
        take_first_sphere_step(field_.constants, ray, NoCellLimits{}, true, position, value, state);
    own_columns = {state.last_distance, state.side, state.origin_error};
    return step;
  }
  const StepResult step = take_sphere_step(field_.get_step_variant(kind_ == KernelKind::kAnyHit),
                                           field_.constants, ray, NoCellLimits{}, position, value, state);
  own_columns = {state.last_distance};
  return step;
}

void WavefrontEmitter::step_group(Group group, Ints step_count, const OnActive& on_active) const {
  const bool is_cone = kind_ == KernelKind::kCone, is_sphere = !is_cone && field_.field.is_distance_bound();
  // An interval step evaluates the field itself.
  const std::vector<FieldSample> samples =
      is_cone || is_sphere ? evaluate_group(group) : std::vector<FieldSample>(group.size(), {all(0), true});
  const auto take_steps = [&](bool is_first) {
    std::vector<Columns> results(group.size());
    for (size_t i = 0; i < group.size(); ++i) {
      const auto load = [&](int column) { return group[i].load(get_column(column)); };
      StepResult step;
      const Mask valid =
          collect_assumptions([&] { step = take_step(group[i], samples[i].value, is_first, results[i]); });
      const Floats status = load(kStatus);
      const Mask active = status == 0;
      results[i].insert(
          results[i].begin(),
          {choose(active, step.position.t, load(kT)), choose(active, step.position.last_t, load(kLastT)),
           choose(active, get_step_status(step, convert<float>(step_count)), status)});
      fail_if(group[i], active & (step.on_seam | step.starts_at_zero | !(valid & samples[i].valid)));
      on_active(group[i], results[i][kStatus] == 0);
    }
    for (size_t i = 0; i < group.size(); ++i) {
      for (int column = 0; const Floats value : results[i]) group[i].store(get_column(column++), value);
    }
  };
  emit_if(is_sphere ? step_count == 1 : Mask(false), [&] { take_steps(true); }, [&] { take_steps(false); });
}

void WavefrontEmitter::run_passes(const Variable<Longs>& active_vectors, const Variable<Ints>& step_index,
                                  Ints max_steps, const Ints* compaction_cost) const {
  constexpr int kPassesPerInterruptCheck = 64;
  // An interval has parallel work of its own. Four vectors need AVX-512's 32 registers, and rays that finish
  // together.
  const bool is_wide = get_builder().lane_count >= 16 && kind_ == KernelKind::kTile;
  const int group_size = !field_.field.is_distance_bound() ? 1
                         : is_wide                         ? 4
                                                           : 2,
            vector_lanes = get_builder().lane_count;
  const auto round_up = [&](Ints lanes) { return (lanes + (vector_lanes - 1)) & -vector_lanes; };
  const Variable<Ints> idle_lanes(0, false), active_lanes(0, false);
  emit_if(step_index.get() == 0, [&] { initialize_state(active_vectors.get()); });
  emit_loop([&] {
    const Longs vectors = active_vectors.get() & (get_failed_vectors() ^ -1);
    const Ints step_count = step_index.get() + 1;
    break_if((vectors == 0) | (step_count > max_steps));
    active_vectors.set(int64_t{0});
    active_lanes.set(0);
    emit_for_each_group(vectors, group_size, [&](Group group) {
      step_group(group, step_count, [&](const ColumnVector& vector, Mask active) {
        active_vectors.set(active_vectors.get() | vector.get_bit_if_any(active));
        if (compaction_cost != nullptr) active_lanes.set(active_lanes.get() + count_lanes(active));
      });
    });
    step_index.set(step_count);
    emit_if((step_count & (kPassesPerInterruptCheck - 1)) == 0,
            [&] { failed_vectors_.set_where(is_cancelled(), -1); });
    if (compaction_cost == nullptr) return;
    break_if(get_failed_vectors() != 0);
    const Ints lane_count = round_up(count_bits(active_vectors.get()) * vector_lanes),
               spare_lanes = lane_count - round_up(active_lanes.get());
    idle_lanes.set(idle_lanes.get() + spare_lanes);
    break_if((spare_lanes > 0) & (idle_lanes.get() * 16 > lane_count * *compaction_cost));
  });
}

void WavefrontEmitter::refine_hits(Longs vectors, const Location<LocalHits>& hits) const {
  emit_for_each_group(vectors, 1, [&](Group group) {
    const ColumnVector& vector = group[0];
    const Mask is_hit = vector.load(get_column(kStatus)) > 0;
    const MarchPosition bracket{vector.load(get_column(kT)), vector.load(get_column(kLastT))};
    SeamHit hit;
    fail_if(vector,
            is_hit & !collect_assumptions([&] { hit = field_.refine_hit(vector.load_ray(rays_), bracket); }));
    vector.store(hits.get_member(&LocalHits::t).address, choose(is_hit, hit.t, all(kInfinity)));
    vector.store3(hits.get_member(&LocalHits::normal).address, hit.normal);
    if (kind_ != KernelKind::kTile) vector.store(hits.get_member(&LocalHits::error).address, hit.error);
  });
}

}  // namespace shadecast::sdf::emitted
