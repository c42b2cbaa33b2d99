#include "expr/codegen/bytecode.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "base/threads.h"
#include "expr/function.h"

namespace shadecast::expr::codegen {
namespace {

struct Operand {
  enum Kind : uint8_t { kImmediate, kParameter, kSlot, kResult, kDeferred };

  Kind kind = kImmediate;
  int32_t bits = 0;  // of a float; or the index of a parameter, a slot, an operation or a deferred operation

  bool operator==(const Operand&) const = default;
};

Operand make_immediate(float value) { return {Operand::kImmediate, std::bit_cast<int32_t>(value)}; }

// An instruction in SSA form.
struct Operation {
  int32_t opcode;
  std::array<Operand, 5> operands{{{}, {}, {}, make_immediate(-0.0F), make_immediate(1)}};
  int32_t flags = 0, destination = 0;
};

// What the assembler needs to know of a program, for any code that is pruned from it.
struct Symbols {
  const Tape& tape;
  std::vector<Operand> uniforms{};
  std::vector<Operation> calls{};  // of each function
};

class Assembler {
 public:
  explicit Assembler(const Symbols& symbols)
      : symbols_(symbols), tape_(symbols.tape), registers_(tape_.register_count) {
    for (uint32_t i = 0; i < tape_.fixed_registers; ++i)
      registers_[i] = {Operand::kSlot, static_cast<int32_t>(i)};
  }

  // Appends the code to `output`, and returns the number of slots that it uses.
  int32_t assemble(Code code, std::vector<BytecodeInstruction>& output) {
    operations_.clear();
    deferred_.clear();
    for (const Instruction& instruction : code) add_instruction(instruction);
    auto slot_count = static_cast<int32_t>(tape_.fixed_registers);
    if (tape_.outputs.size() > 1) {
      for (const uint32_t index : tape_.outputs) append(make_copy(registers_[index], slot_count++));
    } else if (const Operand result = materialize(registers_[tape_.outputs[0]]); !is_previous(result)) {
      append({static_cast<int32_t>(Op::kCopy), {{result, {}, {}, make_immediate(-0.0F), make_immediate(1)}}});
    }
    return allocate_slots(slot_count, output);
  }

 private:
  static Operation make_copy(Operand source, int32_t slot) {
    Operation copy{.opcode = static_cast<int32_t>(Op::kCopy),
                   .flags = BytecodeInstruction::kStores,
                   .destination = slot};
    copy.operands[0] = source;
    return copy;
  }

  bool is_input(Operand operand) const {
    return operand.kind == Operand::kSlot && operand.bits < static_cast<int32_t>(tape_.inputs);
  }
  bool is_previous(Operand operand) const {
    return operand.kind == Operand::kResult && operand.bits + 1 == std::ssize(operations_);
  }

  void add_instruction(const Instruction& instruction) {
    if (instruction.op == Op::kFunction) return operations_.push_back(symbols_.calls[instruction.in[1]]);
    const Operand result = instruction.op == Op::kConstant
                               ? Operand{Operand::kImmediate, std::bit_cast<int32_t>(instruction.in[0])}
                               : add_operation(instruction);
    if (instruction.out >= tape_.fixed_registers) {
      registers_[instruction.out] = result;
    } else {
      append(make_copy(result, static_cast<int32_t>(instruction.out)));
    }
  }

  Operand add_operation(const Instruction& instruction) {
    Operation operation{static_cast<int32_t>(instruction.op)};
    auto& operands = operation.operands;
    for (int i = 0; i < arity(instruction.op); ++i)
      operands[i] =
          instruction.is_uniform(i) ? symbols_.uniforms[instruction.in[i]] : registers_[instruction.in[i]];
    if (instruction.finished) {
      operands[3] = symbols_.uniforms[instruction.finish];
      operands[4] = symbols_.uniforms[instruction.finish + 1];
      operation.flags =
          BytecodeInstruction::kHasModifier | (instruction.absolute ? BytecodeInstruction::kAbsolute : 0);
    }
    // The slot of a function's result is overwritten by the next call, so a copy of that stays.
    if (instruction.op == Op::kCopy && !instruction.finished &&
        (operands[0].kind != Operand::kSlot || is_input(operands[0])))
      return operands[0];
    if (instruction.op == Op::kLength3 &&
        (instruction.uniform_mask == kAboutPoint || extract_offsets(operation)))
      operation.opcode = kSphere;
    // Many parts may share one of these. Computing it at each use keeps it from occupying a slot in between.
    if (operation.opcode == kSphere || (instruction.op == Op::kCopy && is_input(operands[0]))) {
      deferred_.push_back(operation);
      return {Operand::kDeferred, static_cast<int32_t>(deferred_.size() - 1)};
    }
    fuse_sphere(operation);
    return append(operation);
  }

  // If each operand of a Length3 is that input plus a uniform, replaces them with those uniforms.
  bool extract_offsets(Operation& length) const {
    std::array<Operand, 3> offsets;
    for (int32_t axis = 0; axis < 3; ++axis) {
      if (length.operands[axis].kind != Operand::kDeferred) return false;
      const Operation& shift = deferred_[length.operands[axis].bits];
      if (shift.opcode == kSphere || shift.operands[0].bits != axis ||
          shift.operands[4] != make_immediate(1) || (shift.flags & BytecodeInstruction::kAbsolute) != 0)
        return false;
      offsets[axis] = shift.operands[3];
    }
    std::ranges::copy(offsets, length.operands.begin());
    return true;
  }

  // Makes a union with a sphere one instruction, if the other operand is the previous result.
  void fuse_sphere(Operation& operation) {
    const bool smooth = operation.opcode == static_cast<int32_t>(Op::kSmoothMin);
    if ((!smooth && operation.opcode != static_cast<int32_t>(Op::kMin)) || operation.flags != 0 ||
        operation.operands[2].kind != Operand::kImmediate)
      return;
    for (int side = 1; side >= 0; --side) {
      if (operation.operands[side].kind != Operand::kDeferred) continue;
      Operation sphere = deferred_[operation.operands[side].bits];
      if (sphere.opcode != kSphere || (sphere.flags & BytecodeInstruction::kAbsolute) != 0 ||
          std::ranges::any_of(sphere.operands, [](Operand each) { return each.kind != Operand::kImmediate; }))
        continue;
      Operand& other = operation.operands[1 - side];
      other = materialize(other);
      if (!is_previous(other)) return;
      sphere.opcode = smooth ? kSphereSmoothMin : kSphereMin;
      sphere.destination = operation.operands[2].bits;
      operation = sphere;
      return;
    }
  }

  Operand materialize(Operand operand) {
    return operand.kind == Operand::kDeferred ? append(deferred_[operand.bits]) : operand;
  }

  Operand append(Operation operation) {
    for (Operand& operand : operation.operands) operand = materialize(operand);
    operations_.push_back(operation);
    return {Operand::kResult, static_cast<int32_t>(operations_.size() - 1)};
  }

  // Linear scan. `slot_count` is the number of slots that are reserved.
  int32_t allocate_slots(int32_t slot_count, std::vector<BytecodeInstruction>& output) {
    last_uses_.assign(operations_.size(), 0);
    for (int32_t index = 0; index < std::ssize(operations_); ++index) {
      for (const Operand operand : operations_[index].operands) {
        if (operand.kind == Operand::kResult && operand.bits + 1 != index) last_uses_[operand.bits] = index;
      }
    }
    slots_.resize(operations_.size());
    free_slots_.clear();
    for (int32_t index = 0; index < std::ssize(operations_); ++index) {
      const Operation& operation = operations_[index];
      BytecodeInstruction encoded{operation.opcode, {}, operation.flags, operation.destination};
      for (int i = 0; i < 5; ++i) encode_operand(operation.operands[i], i, index, encoded);
      if (last_uses_[index] != 0) {
        if (free_slots_.empty()) free_slots_.push_back(slot_count++);
        slots_[index] = free_slots_.back();
        free_slots_.pop_back();
        // A fused union never stores, so a copy does that for it.
        if (encoded.opcode == kSphereMin || encoded.opcode == kSphereSmoothMin) {
          output.push_back(encoded);
          encoded = {static_cast<int32_t>(Op::kCopy),
                     {0, 0, 0, make_immediate(-0.0F).bits, make_immediate(1).bits},
                     BytecodeInstruction::kFromPrevious,
                     0};
        }
        encoded.flags |= BytecodeInstruction::kStores;
        encoded.destination = slots_[index];
      }
      output.push_back(encoded);
    }
    return slot_count;
  }

  void encode_operand(Operand operand, int position, int32_t index, BytecodeInstruction& encoded) {
    encoded.operands[position] = operand.bits;
    if (operand.kind == Operand::kParameter) encoded.flags |= BytecodeInstruction::kFromParameter << position;
    if (operand.kind == Operand::kSlot) encoded.flags |= BytecodeInstruction::kFromSlot << position;
    if (operand.kind != Operand::kResult) return;
    if (operand.bits + 1 == index) {
      encoded.flags |= BytecodeInstruction::kFromPrevious << position;
      return;
    }
    encoded.flags |= BytecodeInstruction::kFromSlot << position;
    encoded.operands[position] = slots_[operand.bits];
    if (last_uses_[operand.bits] != index) return;
    last_uses_[operand.bits] = 0;
    free_slots_.push_back(slots_[operand.bits]);
  }

  const Symbols& symbols_;
  const Tape& tape_;
  std::vector<Operand> registers_;
  std::vector<Operation> operations_, deferred_;
  std::vector<int32_t> last_uses_, slots_, free_slots_;
};

// Cells are pruned for the values of the parameters, so with a tree those are constants.
Symbols resolve_symbols(const Program& program, bool with_tree, Bytecode& bytecode) {
  const Tape& tape = *program.tape;
  Symbols symbols{tape};
  std::unordered_map<uint32_t, int32_t> parameter_of_row;
  for (const uint32_t row : tape.uniforms.root_rows()) {
    const auto index = static_cast<uint32_t>(symbols.uniforms.size());
    symbols.uniforms.push_back(make_immediate(program.uniforms[index]));
    if (with_tree || !tape.uniforms.rows()[row].node->parametric) continue;
    const auto [entry, added] = parameter_of_row.try_emplace(row, bytecode.parameters.size());
    if (added) bytecode.parameters.push_back(index);
    symbols.uniforms.back() = {Operand::kParameter, entry->second};
  }
  std::map<std::tuple<int, int, std::string>, int32_t> kinds;
  int32_t record_offset = 0;
  for (const auto& function : tape.functions) {
    const auto [entry, added] =
        kinds.try_emplace({function->inputs, function->outputs, function->get_structure()}, kinds.size());
    if (added) bytecode.function_kinds.push_back(symbols.calls.size());
    symbols.calls.push_back({kFirstFunction + entry->second});
    symbols.calls.back().operands[0].bits = record_offset;
    record_offset += static_cast<int32_t>(function->get_record_size());
  }
  return symbols;
}

// Cells that share their code share its instructions.
void assemble_tree(const Program& program, const Symbols& symbols, Bytecode& bytecode) {
  FlatTree tree = build_flat_tree(program);
  const auto get_key = [](Code code) {
    return code.size() == 1 && code[0].op == Op::kConstant ? uintptr_t{code[0].in[0]} << 1 | 1
                                                           : std::bit_cast<uintptr_t>(code.data());
  };
  std::unordered_map<uintptr_t, std::pair<int32_t, int32_t>> ranges{
      {get_key(program.tape->instructions), {0, bytecode.tape_length}}};
  Assembler assembler(symbols);
  for (size_t i = 0; i < tree.nodes.size(); ++i) {
    if (i % 1024 == 0) checkpoint();
    const auto [entry, added] = ranges.try_emplace(get_key(tree.codes[i]));
    if (added) {
      const auto begin = static_cast<int32_t>(bytecode.instructions.size());
      bytecode.slot_count =
          std::max(bytecode.slot_count, assembler.assemble(tree.codes[i], bytecode.instructions));
      entry->second = {begin, static_cast<int32_t>(bytecode.instructions.size())};
    }
    std::tie(tree.nodes[i].code_begin, tree.nodes[i].code_end) = entry->second;
  }
  bytecode.shells = tree.shells;
  bytecode.nodes = std::move(tree.nodes);
}

std::shared_ptr<const Bytecode> assemble_program(const Program& program, bool with_tree) {
  auto bytecode = std::make_shared<Bytecode>();
  const Symbols symbols = resolve_symbols(program, with_tree, *bytecode);
  bytecode->slot_count = Assembler(symbols).assemble(program.tape->instructions, bytecode->instructions);
  bytecode->tape_length = static_cast<int32_t>(bytecode->instructions.size());
  std::set<int> opcodes{static_cast<int>(Op::kCopy)};
  for (const BytecodeInstruction& each : bytecode->instructions) opcodes.insert(each.opcode);
  if (with_tree) {
    // Pruning removes operands, which turns some operations into others.
    opcodes.insert({static_cast<int>(Op::kMin), static_cast<int>(Op::kMax)});
    for (const Instruction& each : program.tape->instructions) {
      if (is_basic(each.op)) opcodes.insert(static_cast<int>(each.op));
    }
    if (opcodes.contains(static_cast<int>(Op::kLength3)))
      opcodes.insert({kSphere, kSphereMin, kSphereSmoothMin});
    assemble_tree(program, symbols, *bytecode);
  }
  bytecode->opcodes.assign(opcodes.begin(), opcodes.end());
  return bytecode;
}

struct TapeCache {
  std::mutex mutex;
  std::map<std::weak_ptr<const Tape>, std::shared_ptr<const Bytecode>, std::owner_less<>> entries;
};

}  // namespace

std::shared_ptr<const Bytecode> get_bytecode(const Program& program, bool with_tree) {
  static auto* const cache = new TapeCache;  // never destroyed: daemon threads may use it
  if (with_tree) {
    // Another thread may assemble it meanwhile. The first result stays, because devices know its address.
    const Cached<Bytecode>& cached = program.cells->bytecode;
    const auto assembled = cached.get() ? nullptr : assemble_program(program, true);
    const std::scoped_lock lock(cache->mutex);
    if (!cached.get()) cached.set(assembled);
    return cached.get();
  }
  const std::scoped_lock lock(cache->mutex);
  if (const auto found = cache->entries.find(program.tape); found != cache->entries.end())
    return found->second;
  std::erase_if(cache->entries, [](const auto& entry) { return entry.first.expired(); });
  return cache->entries.emplace(program.tape, assemble_program(program, false)).first->second;
}

}  // namespace shadecast::expr::codegen
