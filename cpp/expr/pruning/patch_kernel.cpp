#include "expr/pruning/patch_kernel.h"

#include <map>

#include "expr/codegen/native_code.h"
#include "expr/codegen/tape_emitter.h"
#include "expr/interpreter.h"

namespace shadecast::expr {
namespace {

constexpr int kRunsBeforeLookup = 32;  // canonicalising costs about as much as that many runs can save
constexpr size_t kMinInstructions = 3, kMaxInstructions = 128;

// Each instruction writes a new register, and uniforms are numbered in order of use. So the instructions
// depend on the operations alone.
struct CanonicalCode {
  std::vector<Instruction> instructions;
  std::vector<float> uniforms;
};

CanonicalCode canonicalize(Code code, const Program& program) {
  CanonicalCode result;
  std::map<uint32_t, uint32_t> renamed;
  const auto append_uniform = [&](uint32_t index) {
    result.uniforms.push_back(program.uniforms[index]);
    return static_cast<uint32_t>(result.uniforms.size() - 1);
  };
  for (const Instruction& original : code) {
    Instruction each = original;
    for (int i = 0; i < 3 && each.op != Op::kConstant; ++i) {
      const uint32_t index = original.in[i];
      each.in[i] = i >= arity(each.op)       ? 0
                   : each.is_uniform(i)      ? append_uniform(index)
                   : renamed.contains(index) ? renamed[index]
                                             : index;
    }
    each.finish = each.finished ? append_uniform(original.finish) : 0;
    if (each.finished) append_uniform(original.finish + 1);
    each.out = renamed[original.out] = Tape::kInputs + static_cast<uint32_t>(result.instructions.size());
    result.instructions.push_back(each);
  }
  return result;
}

// Null if the code is not a single native segment.
std::unique_ptr<Program> make_canonical_program(Code code, const Program& program) {
  // Never destroyed: daemon threads may use it.
  static auto* const tapes = new codegen::StructureCache<const Tape>;
  if (std::ranges::find(code, Op::kFunction, &Instruction::op) != code.end()) return nullptr;
  CanonicalCode canonical = canonicalize(code, program);
  std::vector<double> representatives(canonical.uniforms.size());
  std::ranges::transform(canonical.uniforms, representatives.begin(), codegen::get_class_representative);
  std::string key = std::to_string(code.size()) + ':' + std::to_string(vector_unit().lanes) +
                    (vector_unit().fused ? 'f' : 'u');
  key.append(reinterpret_cast<const char*>(canonical.instructions.data()), code.size_bytes());
  key.append(reinterpret_cast<const char*>(representatives.data()), representatives.size() * sizeof(double));
  auto tape = tapes->find_or_create(std::move(key), [&] {
    return std::make_shared<const Tape>(std::move(canonical.instructions), representatives);
  });
  if (!tape->native->is_single_segment<float>()) return nullptr;
  auto result = std::make_unique<Program>(std::move(tape), Parameters{});
  result->uniforms = std::move(canonical.uniforms);
  result->precise_uniforms = std::vector<double>();
  return result;
}

}  // namespace

PatchKernel::~PatchKernel() { delete canonical_.load(); }

bool PatchKernel::run(Code code, Column<float>* registers, const Program& program, int count) const {
  const Program* canonical = canonical_.load(std::memory_order_acquire);
  if (canonical == nullptr) {
    if (code.size() < kMinInstructions || code.size() > kMaxInstructions) return false;
    if (run_count_.load(std::memory_order_relaxed) >= kRunsBeforeLookup) return false;
    if (++run_count_ == kRunsBeforeLookup)
      canonical_.store(make_canonical_program(code, program).release(), std::memory_order_release);
    return false;
  }
  std::array<const float*, Tape::kInputs + 1> addresses;
  for (int input = 0; input < Tape::kInputs; ++input) addresses[input] = &registers[input][0];
  addresses.back() = &registers[program.tape->outputs[0]][0];
  return canonical->native->run_in_place(addresses.data(), *canonical, count);
}

}  // namespace shadecast::expr
