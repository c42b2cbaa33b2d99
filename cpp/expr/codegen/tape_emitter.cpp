#include "expr/codegen/tape_emitter.h"

#include <algorithm>
#include <cmath>

#include "expr/codegen/instruction_emitter.h"
#include "expr/loop.h"
#include "expr/prune.h"

namespace shadecast::expr::codegen {
namespace {

// What the IR assumes about a uniform. Nothing is known of one that depends on a parameter.
enum class UniformClass : char { kUnknown, kFinite, kFiniteNotZero, kOne, kMinusZero };

UniformClass classify_value(double value) {
  if (!(std::abs(value) < 3e38)) return UniformClass::kUnknown;
  if (value == 1) return UniformClass::kOne;
  if (value == 0 && std::signbit(value)) return UniformClass::kMinusZero;
  return std::abs(value) > 1e-37 ? UniformClass::kFiniteNotZero : UniformClass::kFinite;
}

UniformClass classify_uniform(const Tape& tape, size_t index) {
  const Node& node = *tape.uniforms.rows()[tape.uniforms.root_rows()[index]].node;
  return node.op == Op::kConstant ? classify_value(node.value) : UniformClass::kUnknown;
}

size_t get_record_offset(const Tape& tape, size_t function_index) {
  size_t offset = 0;
  for (size_t i = 0; i < function_index; ++i) offset += tape.functions[i]->get_record_size();
  return offset;
}

template <class T>
void append_elements(const std::vector<T>& elements, std::string& bytes) {
  static_assert(std::has_unique_object_representations_v<T>);
  bytes.append(std::to_string(elements.size())).push_back(':');
  bytes.append(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T));
}

}  // namespace

bool can_emit(const Tape& tape, Target target) {
  return std::ranges::all_of(tape.functions,
                             [&](const auto& function) { return function->can_emit(target); });
}

double get_class_representative(double value) {
  constexpr std::array kByClass{std::numeric_limits<double>::infinity(), 0.0, 2.0, 1.0, -0.0};
  return kByClass[static_cast<size_t>(classify_value(value))];
}

std::string get_structure(const Tape& tape) {
  std::string bytes;
  append_elements(tape.instructions, bytes);
  append_elements(tape.outputs, bytes);
  std::vector<UniformClass> classes(tape.uniforms.root_rows().size());
  for (size_t i = 0; i < classes.size(); ++i) classes[i] = classify_uniform(tape, i);
  append_elements(classes, bytes);
  append_elements(std::vector<size_t>{tape.inputs, tape.fixed_registers, tape.functions.size()}, bytes);
  for (const auto& function : tape.functions) {
    const std::string structure = function->get_structure();
    append_elements(std::vector<int64_t>{function->inputs, function->outputs, std::ssize(structure)}, bytes);
    bytes += structure;
  }
  return bytes;
}

size_t estimate_code_size(const Tape& tape, const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::kFunction) {
    const auto* loop = dynamic_cast<const Loop*>(tape.functions[instruction.in[1]].get());
    return loop != nullptr ? 16 + estimate_code_size(loop->get_tape()) : 48;
  }
  if (op == Op::kPow) return 24;
  return (op >= Op::kSin && op <= Op::kLog) || op == Op::kAtan2 ? 8 : 1;
}

size_t estimate_code_size(const Tape& tape) {
  size_t size = 0;
  for (const Instruction& instruction : tape.instructions) size += estimate_code_size(tape, instruction);
  return size;
}

size_t get_uniforms_size(const Tape& tape) {
  return DataWriter::align(tape.uniforms.root_rows().size() * sizeof(float));
}

size_t get_program_size(const Tape& tape) {
  return get_uniforms_size(tape) + get_record_offset(tape, tape.functions.size());
}

size_t write_function_records(const Tape& tape, DataWriter& writer) {
  const size_t offset = writer.bytes.size();
  for (const auto& function : tape.functions) function->write_record(function, writer);
  return offset;
}

size_t write_program(const Program& program, DataWriter& writer) {
  const size_t offset = writer.append_array(std::span(program.uniforms));
  write_function_records(*program.tape, writer);
  return offset;
}

template <class V>
std::vector<V> emit_function(const Tape& tape, size_t function_index, const Address& records,
                             const std::vector<V>& inputs) {
  const Function& function = *tape.functions[function_index];
  const Address record = records + static_cast<int64_t>(get_record_offset(tape, function_index));
  if constexpr (std::is_same_v<V, Doubles>) {
    return dynamic_cast<const Loop&>(function).emit_doubles(record, inputs);
  } else {
    return function.emit(record, inputs);
  }
}

template <class V>
InstructionEmitter<V>::InstructionEmitter(const Tape& tape, const Address& uniforms, const Address& records,
                                          std::function<V(uint32_t)> load_register)
    : tape_(tape), uniforms_(uniforms), records_(records), load_register_(std::move(load_register)) {}

template <class V>
void InstructionEmitter<V>::emit(Code code) {
  for (const Instruction& instruction : code) {
    if (instruction.op == Op::kConstant) {
      write_register(instruction.out, emit_constant<V>(std::bit_cast<float>(instruction.in[0])));
    } else if (instruction.op == Op::kFunction) {
      std::vector<V> arguments(tape_.functions[instruction.in[1]]->inputs);
      for (uint32_t i = 0; i < arguments.size(); ++i) arguments[i] = read_register(instruction.in[0] + i);
      uint32_t index = instruction.out;
      for (const V& result : emit_function(tape_, instruction.in[1], records_, arguments))
        write_register(index++, result);
    } else {
      write_register(instruction.out, emit_basic(instruction));
    }
  }
}

template <class V>
V InstructionEmitter<V>::emit_basic(const Instruction& instruction) {
  std::array<V, 3> in;
  for (int i = 0; i < 3; ++i) {
    in[i] = i >= arity(instruction.op)  ? in[0]
            : instruction.is_uniform(i) ? emit_constant<V>(load_uniform(instruction.in[i]))
                                        : read_register(instruction.in[i]);
    if (instruction.op == Op::kLength3 && instruction.uniform_mask == kAboutPoint)
      in[i] = emit_operation(Op::kAdd, read_register(i), in[i], in[i]);
  }
  const V result = emit_operation(instruction.op, in[0], in[1], in[2]);
  if (!instruction.finished) return result;
  const RealOf<V> addend = load_uniform(instruction.finish), factor = load_uniform(instruction.finish + 1);
  return emit_output_modifier(result, addend, factor, instruction.absolute);
}

template <class V>
V InstructionEmitter<V>::read_register(uint32_t index) {
  if (!values_.contains(index)) values_.emplace(index, load_register_(index));
  return values_.at(index);
}

template <class V>
std::vector<V> InstructionEmitter<V>::read_outputs() {
  std::vector<V> results(tape_.outputs.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = read_register(tape_.outputs[i]);
  return results;
}

template <class V>
void InstructionEmitter<V>::write_register(uint32_t index, const V& value) {
  values_.insert_or_assign(index, value);
  written_.insert(index);
}

template <class V>
RealOf<V> InstructionEmitter<V>::load_uniform(uint32_t index) const {
  using Scalar = RealOf<V>::Scalar;
  const UniformClass known = classify_uniform(tape_, index);
  if (known == UniformClass::kOne) return Scalar{1};
  if (known == UniformClass::kMinusZero) return -Scalar{0};
  RealOf<V> value = load_scalar<Scalar>(uniforms_ + index * int64_t{sizeof(Scalar)});
  if (known != UniformClass::kUnknown)
    value.handle.trait = known == UniformClass::kFinite ? Trait::kFinite : Trait::kFiniteNotZero;
  return value;
}

template <class V>
std::vector<V> emit_tape(const Tape& tape, const Address& data, const std::vector<V>& inputs) {
  InstructionEmitter<V> emitter(tape, data, data + static_cast<int64_t>(get_uniforms_size(tape)),
                                [&](uint32_t index) { return inputs.at(index); });
  emitter.emit(tape.instructions);
  return emitter.read_outputs();
}

template class InstructionEmitter<Doubles>;

#define SHADECAST_INSTANTIATE(V)                                                         \
  template class InstructionEmitter<V>;                                                  \
  template std::vector<V> emit_tape(const Tape&, const Address&, const std::vector<V>&); \
  template std::vector<V> emit_function(const Tape&, size_t, const Address&, const std::vector<V>&);
SHADECAST_INSTANTIATE(Floats)
SHADECAST_INSTANTIATE(Dual)
SHADECAST_INSTANTIATE(Interval)
#undef SHADECAST_INSTANTIATE

}  // namespace shadecast::expr::codegen
