// A Loop as a loop in the IR, with its state in registers.
#include <algorithm>

#include "expr/codegen/instruction_emitter.h"
#include "expr/loop.h"

namespace shadecast::expr {
namespace codegen {
namespace {

constexpr double kInstructionsPerPoll = 1 << 16;

// The body's program follows it.
struct LoopRecord {
  int32_t step_count;
  int32_t poll_mask;               // is_cancelled() is tested after a step in which these bits are all set
  const double* precise_uniforms;  // on the host
};

bool needs_polling(const Loop& loop) { return loop.count * work_of(loop.get_tape()) > kInstructionsPerPoll; }

// Repeats the body until `count` steps are done or no lane is active. update(stop, state, active) is given
// the body's first result and the state before the step, and returns the lanes that take the step.
template <class V, class Update>
std::vector<V> emit_steps(const Loop& loop, const Address& address, const std::vector<V>& arguments,
                          const Update& update) {
  const Record<LoopRecord> record{{address}};
  const Tape& tape = loop.get_tape();
  const Address data = address + DataWriter::align(sizeof(LoopRecord));
  const Address uniforms =
      std::is_same_v<V, Doubles> ? record.get(&LoopRecord::precise_uniforms).address : data;
  const std::vector<Variable<V>> state(arguments.begin(), arguments.begin() + loop.outputs);
  const auto read_state = [&] {
    std::vector<V> values(state.size());
    for (size_t i = 0; i < state.size(); ++i) values[i] = state[i].get();
    return values;
  };
  const Variable<Mask> active(true), fast_path(true);
  emit_for(0, record.get(&LoopRecord::step_count), [&](Ints step) {
    const std::vector<V> previous = read_state();
    InstructionEmitter<V> emitter(tape, uniforms, data + static_cast<int64_t>(get_uniforms_size(tape)),
                                  [&](uint32_t index) {
                                    if (index == 0)
                                      return emit_constant<V>(convert<typename RealOf<V>::Scalar>(step));
                                    return (index <= previous.size() ? previous : arguments).at(index - 1);
                                  });
    const Mask valid = collect_assumptions([&] { emitter.emit(tape.instructions); });
    const std::vector<V> results = emitter.read_outputs();
    const Mask was_active = loop.body[0].is(0) ? Mask(true) : active.get();
    fast_path.set(fast_path.get() & (valid | !was_active));
    const Mask continues = loop.body[0].is(0) ? was_active : update(results[0], previous, was_active);
    active.set(continues);
    break_if(!is_any_set(continues));
    for (size_t i = 0; i < state.size(); ++i)
      state[i].set(get_builder().lane_count == 1 ? results[i + 1]
                                                 : choose(continues, results[i + 1], previous[i]));
    if (!needs_polling(loop)) return;
    const Ints poll_mask = record.get(&LoopRecord::poll_mask);
    emit_if((step & poll_mask) == poll_mask, [] { break_if(is_cancelled()); });
  });
  if (get_builder().target == Target::kSimd) assume(fast_path.get());
  return read_state();
}

template <class V>
std::vector<V> emit_point_loop(const Loop& loop, const Address& record, const std::vector<V>& arguments) {
  return emit_steps(loop, record, arguments, [](const V& stop, const std::vector<V>&, Mask active) {
    return active & (RealOf<V>(flatten(stop)[0]) == 0.0F);
  });
}

// The points of one box may stop at different steps, so the result spans the state at each possible stop.
std::vector<Interval> emit_interval_loop(const Loop& loop, const Address& record,
                                         const std::vector<Interval>& arguments) {
  const std::vector<Variable<Interval>> hulls(arguments.begin(), arguments.begin() + loop.outputs);
  const Variable<Mask> has_hull(false);
  const auto extend_hulls = [&](const std::vector<Interval>& state, Mask mask) {
    for (size_t i = 0; i < hulls.size(); ++i) {
      const Interval hull = hulls[i].get();
      const Interval joined{hn::Min(state[i].low, hull.low), hn::Max(state[i].high, hull.high),
                            choose(hull.undefined == state[i].undefined, hull.undefined, all(kSometimesNan))};
      hulls[i].set_where(mask, choose(has_hull.get(), joined, state[i]));
    }
    has_hull.set(has_hull.get() | mask);
  };
  // A lane that has stopped keeps a state that its hull already contains.
  std::vector<Interval> results = emit_steps(
      loop, record, arguments, [&](const Interval& stop, const std::vector<Interval>& state, Mask active) {
        extend_hulls(state,
                     active & !((stop.low == 0.0F) & (stop.high == 0.0F) & (stop.undefined == kNeverNan)));
        return active & !((stop.low > 0.0F) | (stop.high < 0.0F));
      });
  extend_hulls(results, true);
  for (size_t i = 0; i < hulls.size(); ++i) results[i] = hulls[i].get();
  return results;
}

}  // namespace
}  // namespace codegen

using namespace codegen;

bool Loop::can_emit(Target target) const { return codegen::can_emit(get_tape(), target); }

std::string Loop::get_structure() const {
  return std::string("loop") + (needs_polling(*this) ? 'p' : '-') + (body[0].is(0) ? '-' : 's') +
         codegen::get_structure(get_tape());
}

size_t Loop::get_record_size() const {
  return DataWriter::align(sizeof(LoopRecord)) + get_program_size(get_tape());
}

void Loop::write_record(const Owner&, DataWriter& writer) const {
  const auto steps_per_poll = static_cast<uint32_t>(1 + kInstructionsPerPoll / work_of(get_tape()));
  writer.append(LoopRecord{count, static_cast<int32_t>(std::bit_floor(steps_per_poll) - 1),
                           program_.precise_uniforms.data()});
  write_program(program_, writer);
}

Function::EmittedValues Loop::emit(const Address& record, const EmittedValues& in) const {
  return emit_point_loop(*this, record, in);
}

Function::EmittedDuals Loop::emit(const Address& record, const EmittedDuals& in) const {
  return emit_point_loop(*this, record, in);
}

Function::EmittedIntervals Loop::emit(const Address& record, const EmittedIntervals& in) const {
  return emit_interval_loop(*this, record, in);
}

std::vector<Doubles> Loop::emit_doubles(const Address& record, const std::vector<Doubles>& in) const {
  return emit_point_loop(*this, record, in);
}

}  // namespace shadecast::expr
