#include "expr/codegen/device_program.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "expr/codegen/bytecode_interpreter.h"
#include "expr/codegen/instruction_emitter.h"
#include "expr/function.h"

namespace shadecast::expr::codegen {
namespace {

// Limits on estimate_code_size() that bound the time of LLVM and ptxas. Up to them, running all of a compiled
// tape also takes about as many machine instructions as interpreting a pruned one.
constexpr size_t kMaxCompiledValues = 1000, kMaxCompiledDuals = 250, kMaxCompiledIntervals = 150;
constexpr size_t kMaxInlinedSize = 96;  // above it, all uses of a tape call one function

// Capacities are powers of two from these, so that similar programs share a structure.
constexpr uint32_t kMinSlots = 16, kMinSharedSlots = 32, kMinParameters = 16;

// A program's data starts as write_program writes it, if its values are compiled. If anything is interpreted,
// this and the values of the parameters follow, and then the function records if those are not there yet.
struct InterpreterRecord {
  const BytecodeInstruction* instructions;
  const FlatNode* nodes;
  FlatShells shells;
  int32_t tape_length;
};
constexpr size_t kParametersOffset = DataWriter::align(sizeof(InterpreterRecord));

// Which of the forms a program takes.
class DevicePlan {
 public:
  DevicePlan(const Program& program, bool force_interpreter)
      : tape(*program.tape),
        code_size(estimate_code_size(tape)),
        has_tree(program.cells && tape.inputs >= 3 && (force_interpreter || code_size > kMaxCompiledValues)),
        compiles_values(!force_interpreter && code_size <= kMaxCompiledValues) {
    if (compiles_values && code_size <= kMaxCompiledIntervals) return;
    bytecode = get_bytecode(program, has_tree);
    layout.opcodes = force_interpreter ? get_shared_opcodes() : bytecode->opcodes;
    for (const size_t index : bytecode->function_kinds)
      layout.function_kinds.push_back(tape.functions[index].get());
    layout.slot_capacity =
        round_capacity(bytecode->slot_count, force_interpreter ? kMinSharedSlots : kMinSlots);
    if (force_interpreter || !bytecode->parameters.empty())
      layout.parameter_capacity = round_capacity(bytecode->parameters.size(), kMinParameters);
    is_marched = has_tree && program.cells->is_marched();
  }

  std::string get_interpreter_structure() const {
    size_t records_size = 0;
    for (const auto& function : tape.functions) records_size += function->get_record_size();
    std::string text = "interpreter";
    const auto append = [&](size_t number) { text.append(std::to_string(number)).push_back(','); };
    for (const size_t number : std::initializer_list<size_t>{
             has_tree, is_marched, tape.inputs, tape.fixed_registers, tape.outputs.size(), records_size,
             static_cast<size_t>(layout.slot_capacity), static_cast<size_t>(layout.parameter_capacity),
             layout.opcodes.size()})
      append(number);
    for (const int opcode : layout.opcodes) append(opcode);
    for (const Function* function : layout.function_kinds) {
      const std::string structure = function->get_structure();
      append(function->inputs);
      append(function->outputs);
      append(structure.size());
      text += structure;
    }
    return text;
  }

  std::string get_structure() const {
    return (bytecode ? get_interpreter_structure() : "") +
           (compiles_values ? codegen::get_structure(tape) : "");
  }

  Address locate_interpreter_record(const Address& data) const {
    return data + static_cast<int64_t>(compiles_values ? get_program_size(tape) : 0);
  }

  InterpreterMemory locate_interpreter_memory(const Address& data) const {
    const Address record = locate_interpreter_record(data), parameters = record + kParametersOffset;
    return {Record<InterpreterRecord>{{record}}.get(&InterpreterRecord::instructions).address, parameters,
            compiles_values ? data + static_cast<int64_t>(get_uniforms_size(tape))
                            : parameters + layout.parameter_capacity * int64_t{sizeof(float)}};
  }

  const Tape& tape;
  const size_t code_size;
  const bool has_tree, compiles_values;
  bool is_marched = false;
  std::shared_ptr<const Bytecode> bytecode;  // null if duals and intervals are compiled too
  InterpreterLayout layout{};

 private:
  static int32_t round_capacity(size_t count, uint32_t minimum) {
    return static_cast<int32_t>(std::max(minimum, std::bit_ceil(static_cast<uint32_t>(count))));
  }

  // Every operation, or every one that is a few machine instructions.
  std::vector<int> get_shared_opcodes() const {
    const auto is_long = [](int opcode) {
      const auto op = static_cast<Op>(opcode);
      return (op >= Op::kSin && op <= Op::kLog) || op == Op::kPow || op == Op::kAtan2;
    };
    std::vector<int> opcodes(kFirstFunction + bytecode->function_kinds.size());
    std::iota(opcodes.begin(), opcodes.end(), 0);
    const auto is_basic_and_long = [&](int opcode) { return opcode < kSphere && is_long(opcode); };
    if (std::ranges::none_of(bytecode->opcodes, is_basic_and_long)) std::erase_if(opcodes, is_basic_and_long);
    if (tape.inputs < 3)
      std::erase_if(opcodes, [](int opcode) { return opcode >= kSphere && opcode < kFirstFunction; });
    return opcodes;
  }
};

template <class V>
IrBuilder::Handles flatten_all(const std::vector<V>& values) {
  IrBuilder::Handles handles;
  for (const V& value : values) std::ranges::copy(flatten(value), std::back_inserter(handles));
  return handles;
}

template <class V>
std::vector<V> unflatten_all(const IrBuilder::Handles& handles, size_t count) {
  constexpr ptrdiff_t kWidth = std::is_same_v<V, Floats> ? 1 : std::is_same_v<V, Dual> ? 4 : 3;
  std::vector<V> values(count);
  auto next = handles.begin();
  for (V& value : values) {
    value = unflatten<V>({next, next + kWidth});
    next += kWidth;
  }
  return values;
}

// body(data, inputs, begin, end) as a function, which all calls with the same `structure` share. With
// `binds_address`, an address in the kernel's arguments stays a constant, so that CUDA needs no loads.
template <class V, class Emit>
std::vector<V> call_shared(const std::string& structure, const Tape& tape, const Address& data,
                           bool binds_address, const std::vector<V>& inputs, Ints begin, Ints end,
                           const Emit& body) {
  IrBuilder& builder = get_builder();
  const bool bound = binds_address && data.base.handle.id == builder.get_arguments().id;
  IrBuilder::Handles arguments = flatten_all(inputs);
  const std::string name = "program" + std::to_string(std::hash<std::string>{}(structure)) + "_" +
                           std::to_string(arguments.size()) + (builder.approximate ? "a" : "e") +
                           (bound                                     ? std::to_string(data.offset)
                            : data.base.handle.type == Type::kPointer ? "g"
                                                                      : "c");
  arguments.insert(arguments.end(), {begin.handle, end.handle});
  if (!bound) arguments.push_back(data.get_pointer().handle);
  const auto emit_body = [&](const IrBuilder::Handles& in) {
    const size_t range = in.size() - (bound ? 2 : 3);
    return flatten_all(body(bound ? data : Address{{in.back()}}, unflatten_all<V>(in, inputs.size()),
                            Ints(in[range]), Ints(in[range + 1])));
  };
  return unflatten_all<V>(builder.call_function(name, false, arguments, emit_body), tape.outputs.size());
}

template <class V>
std::vector<V> emit_compiled(const DevicePlan& plan, const Address& data, const std::vector<V>& inputs) {
  if (plan.code_size * (std::is_same_v<V, Floats> ? 1 : 2) <= kMaxInlinedSize)
    return emit_tape(plan.tape, data, inputs);
  return call_shared(get_structure(plan.tape), plan.tape, data, true, inputs, 0, 0,
                     [&](const Address& address, const std::vector<V>& in, Ints, Ints) {
                       return emit_tape(plan.tape, address, in);
                     });
}

template <class V>
std::vector<V> emit_interpreted(const DevicePlan& plan, const Address& data, Ints begin, Ints end,
                                const std::vector<V>& inputs) {
  return call_shared(plan.get_structure(), plan.tape, data, false, inputs, begin, end,
                     [&](const Address& address, const std::vector<V>& in, Ints first, Ints last) {
                       return emit_interpreter(plan.tape, plan.layout,
                                               plan.locate_interpreter_memory(address), first, last, in);
                     });
}

Interval get_range(Floats value) { return {value, value, 0}; }
Interval get_range(const Dual& dual) { return get_range(dual.value); }
Interval get_range(const Interval& interval) { return interval; }

// As run_by_cells.
template <class V>
std::vector<V> emit_pruned(const DevicePlan& plan, const Address& data, const std::vector<V>& inputs) {
  const Vec3<Floats> point{get_range(inputs[0]).low, get_range(inputs[1]).low, get_range(inputs[2]).low};
  const auto contains_inputs = [&](const DeviceCell& cell) {
    Mask inside = plan.is_marched ? get_range(inputs.at(3)).high <= cell.max_tolerance : Mask(true);
    for (int axis = 0; axis < 3; ++axis)
      inside = inside & (point[axis] >= cell.low[axis]) & (get_range(inputs[axis]).high <= cell.high[axis]);
    return inside;
  };
  if (!plan.is_marched || !std::is_same_v<V, Dual>) {
    const DeviceCell cell = get_device_tree(data).find_cell(point, contains_inputs);
    return emit_interpreted(plan, data, cell.code_begin, cell.code_end, inputs);
  }
  // A value beyond the cell's limit may not be the program's, so a larger cell computes it again.
  const Variable<Floats> least_limit(0.0F);
  std::vector<V> results;
  emit_loop([&] {
    const DeviceCell cell = get_device_tree(data).find_cell(point, [&](const DeviceCell& each) {
      return contains_inputs(each) & (each.limit > least_limit.get());
    });
    results = emit_interpreted(plan, data, cell.code_begin, cell.code_end, inputs);
    break_if(cell.is_whole() | !(hn::Abs(get_range(results[0]).low) >= cell.limit));
    least_limit.set(cell.limit * 2.0F);
  });
  return results;
}

}  // namespace

std::string get_device_structure(const Program& program, bool force_interpreter) {
  return DevicePlan(program, force_interpreter).get_structure();
}

size_t write_device_program(const Program& program, DataWriter& writer, bool force_interpreter) {
  const DevicePlan plan(program, force_interpreter);
  const size_t offset = writer.bytes.size();
  if (plan.compiles_values) write_program(program, writer);
  if (plan.bytecode) {
    const Bytecode& bytecode = *plan.bytecode;
    const Function::Owner owner = plan.has_tree ? Function::Owner(program.cells) : program.tape;
    writer.append(InterpreterRecord{writer.memory.get_array(owner, bytecode.instructions),
                                    writer.memory.get_array(owner, bytecode.nodes), bytecode.shells,
                                    bytecode.tape_length});
    std::vector<float> parameters(plan.layout.parameter_capacity);
    for (size_t i = 0; i < bytecode.parameters.size(); ++i)
      parameters[i] = program.uniforms[bytecode.parameters[i]];
    writer.append_array<float>(parameters);
  }
  if (!plan.compiles_values) write_function_records(plan.tape, writer);
  return offset;
}

template <class V>
std::vector<V> emit_device_program(const Program& program, bool force_interpreter, const Address& data,
                                   const std::vector<V>& inputs) {
  const DevicePlan plan(program, force_interpreter);
  if (get_builder().target == Target::kSimd) {
    if (!plan.compiles_values)
      throw std::logic_error("a SIMD kernel was requested for an interpreted program");
    return emit_tape(plan.tape, data, inputs);
  }
  constexpr size_t kMaxCompiled = std::is_same_v<V, Floats> ? kMaxCompiledValues
                                  : std::is_same_v<V, Dual> ? kMaxCompiledDuals
                                                            : kMaxCompiledIntervals;
  if (plan.compiles_values && plan.code_size <= kMaxCompiled) return emit_compiled(plan, data, inputs);
  if (plan.has_tree) return emit_pruned(plan, data, inputs);
  const Record<InterpreterRecord> record{{plan.locate_interpreter_record(data)}};
  return emit_interpreted(plan, data, 0, record.get(&InterpreterRecord::tape_length), inputs);
}

bool has_device_tree(const Program& program, bool force_interpreter) {
  return DevicePlan(program, force_interpreter).has_tree;
}

DeviceTree get_device_tree(const Address& data) {
  return {data + offsetof(InterpreterRecord, shells),
          Record<InterpreterRecord>{{data}}.get(&InterpreterRecord::nodes).address};
}

template <class V>
std::vector<V> emit_cell_code(const Program& program, bool force_interpreter, const Address& data,
                              Ints code_begin, Ints code_end, const std::vector<V>& inputs) {
  return emit_interpreted(DevicePlan(program, force_interpreter), data, code_begin, code_end, inputs);
}

#define SHADECAST_INSTANTIATE(V)                                                                            \
  template std::vector<V> emit_device_program(const Program&, bool, const Address&, const std::vector<V>&); \
  template std::vector<V> emit_cell_code(const Program&, bool, const Address&, Ints, Ints,                  \
                                         const std::vector<V>&);
SHADECAST_INSTANTIATE(Floats)
SHADECAST_INSTANTIATE(Dual)
SHADECAST_INSTANTIATE(Interval)
#undef SHADECAST_INSTANTIATE

}  // namespace shadecast::expr::codegen
