#include "expr/codegen/llvm_emitter.h"

#include <algorithm>

#include "expr/codegen/instruction_emitter.h"
#include "expr/interpreter.h"
#include "expr/loop.h"

namespace shadecast::expr::codegen {
namespace {

// LLVM's time grows faster than a block's length.
constexpr size_t kMaxSegmentSize = 128;

bool is_compilable(const Tape& tape, const Instruction& instruction, Arithmetic arithmetic) {
  if (instruction.op != Op::kFunction)
    return instruction.op != Op::kPow || arithmetic != Arithmetic::kDoubles;
  const auto* loop = dynamic_cast<const Loop*>(tape.functions[instruction.in[1]].get());
  return loop != nullptr && std::ranges::all_of(loop->get_tape().instructions, [&](const Instruction& each) {
           return is_compilable(loop->get_tape(), each, arithmetic);
         });
}

// The registers that are read after the first `count` instructions, before anything overwrites them.
std::vector<bool> find_live_registers(const Tape& tape, size_t count) {
  std::vector<bool> live(tape.register_count);
  for (const uint32_t output : tape.outputs) live[output] = true;
  for (size_t row = tape.instructions.size(); row-- > count;) {
    const Instruction& each = tape.instructions[row];
    live[each.out] = false;
    if (each.op == Op::kFunction)
      std::fill_n(live.begin() + each.in[0], tape.functions[each.in[1]]->inputs, true);
    for (int i = 0; i < arity(each.op); ++i) {
      if (!each.is_uniform(i)) live[each.in[i]] = true;
    }
  }
  return live;
}

Address get_parameter(const std::string& name) {
  return {{get_builder().make_operand(Type::kPointer, name)}};
}

// One vector of the segment, starting at `lane`. Registers are loaded when first read, and stored if live.
template <class V>
void emit_vector(const Tape& tape, const TapeSegment& segment, bool in_place, Ints lane) {
  using Scalar = RealOf<V>::Scalar;
  const Address registers = get_parameter("%registers"),
                columns = registers.advance(lane.handle, sizeof(Scalar));
  const auto column_count = static_cast<int64_t>(flatten(V{}).size());
  const auto get_address = [&](int64_t index, int64_t column) {
    if (!in_place) return columns + (index * column_count + column) * int64_t{sizeof(Column<Scalar>)};
    return Address{load_pointer(registers + index * int64_t{sizeof(void*)})}.advance(lane.handle,
                                                                                     sizeof(Scalar));
  };
  const auto load_register = [&](uint32_t index) {
    IrBuilder::Handles handles(column_count);
    for (int64_t i = 0; i < column_count; ++i) handles[i] = load_lanes<Scalar>(get_address(index, i)).handle;
    return unflatten<V>(handles);
  };
  const auto store_register = [&](uint32_t index, const V& value) {
    int64_t column = 0;
    for (const Handle each : flatten(value))
      store_lanes<Scalar>(get_address(index, column++), RealOf<V>(each));
  };
  InstructionEmitter<V> emitter(tape, get_parameter("%uniforms"), get_parameter("%records"), load_register);
  emitter.emit(Code(tape.instructions).subspan(segment.begin, segment.end - segment.begin));
  if (in_place) {
    uint32_t index = tape.inputs;
    for (const V& result : emitter.read_outputs()) store_register(index++, result);
    return;
  }
  const std::vector<bool> live = find_live_registers(tape, segment.end);
  for (const uint32_t index : emitter.get_written_registers()) {
    if (live[index]) store_register(index, emitter.read_register(index));
  }
}

// The loop counter is a phi node, not a Variable, so that straight-line code needs no IR passes.
void emit_segment_body(const Tape& tape, const TapeSegment& segment, JitVariant variant) {
  IrBuilder& builder = get_builder();
  const Ints count(builder.make_operand(Type::kInt32, "%count"));
  builder.emit_statement("br label %entry\nentry:\nbr label %head\nhead:");
  const Ints lane(builder.emit(Type::kInt32, false, "phi i32 [0, %entry], [%next, %latch]"));
  const Mask valid = collect_assumptions([&] {
    (variant.arithmetic == Arithmetic::kDuals ? emit_vector<Dual>
     : variant.arithmetic == Arithmetic::kDoubles
         ? emit_vector<Doubles>
         : emit_vector<Floats>)(tape, segment, variant.in_place, lane);
  });
  // The last vector may run past `count`, within the columns. Those lanes hold arbitrary values.
  emit_if(!valid, [&] {
    const Mask active(
        builder.call_intrinsic(Type::kMask, true, "get.active.lane.mask.$.i32", {lane.handle, count.handle}));
    emit_if(active & !valid, [&] {
      builder.emit_statement("ret i32 0");
      builder.start_block(builder.make_label());
    });
  });
  builder.emit_statement("br label %latch\nlatch:\n%next = add " + builder.get_typed_text(lane.handle) +
                         ", " + std::to_string(builder.lane_count) +
                         "\n%more = icmp slt i32 %next, %count\nbr i1 %more, label %head, label %exit\n"
                         "exit:\nret i32 1");
}

}  // namespace

std::vector<TapeSegment> split_into_segments(const Tape& tape, Arithmetic arithmetic) {
  std::vector<TapeSegment> segments;
  for (size_t row = 0; row < tape.instructions.size(); ++row) {
    const bool native = is_compilable(tape, tape.instructions[row], arithmetic);
    if (segments.empty() || segments.back().native != native || segments.back().code_size >= kMaxSegmentSize)
      segments.push_back({row, row, native, 0});
    ++segments.back().end;
    segments.back().code_size += estimate_code_size(tape, tape.instructions[row]);
  }
  return segments;
}

KernelSource emit_segments(const Tape& tape, JitVariant variant) {
  // Two vectors at once hide each other's latency. A dual is four already, and doubles take two.
  const int lane_count =
      std::max(4, vector_unit().lanes) * (variant.arithmetic == Arithmetic::kFloats ? 2 : 1);
  IrBuilder builder(Target::kSimd, lane_count, vector_unit().fused);
  KernelSource source;
  for (const TapeSegment& segment : split_into_segments(tape, variant.arithmetic)) {
    if (!segment.native) continue;
    source.function_names.push_back("segment" + std::to_string(source.function_names.size()));
    builder.define_function(
        "i32 @" + source.function_names.back() + "(ptr %registers, ptr %uniforms, ptr %records, i32 %count)",
        [&] { emit_segment_body(tape, segment, variant); });
  }
  source.ir = builder.finish();
  source.needs_passes = source.ir.find(" = alloca ") != std::string::npos;
  return source;
}

}  // namespace shadecast::expr::codegen
