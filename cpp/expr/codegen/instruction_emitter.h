// Emits a run of a tape's instructions, with its registers as SSA values.
#pragma once

#include <map>

#include "expr/codegen/tape_emitter.h"

namespace shadecast::expr::codegen {

size_t estimate_code_size(const Tape& tape, const Instruction& instruction);

// Of the tape's float uniforms, which its function records follow.
size_t get_uniforms_size(const Tape& tape);

template <class V>
class InstructionEmitter {
 public:
  // `uniforms` is an array of the precision of V. load_register(index) is called at most once for each
  // register that is read before it is written.
  InstructionEmitter(const Tape& tape, const Address& uniforms, const Address& records,
                     std::function<V(uint32_t)> load_register);

  void emit(Code code);
  V read_register(uint32_t index);
  std::vector<V> read_outputs();
  const std::set<uint32_t>& get_written_registers() const { return written_; }

 private:
  void write_register(uint32_t index, const V& value);
  RealOf<V> load_uniform(uint32_t index) const;
  V emit_basic(const Instruction& instruction);

  const Tape& tape_;
  Address uniforms_, records_;
  std::function<V(uint32_t)> load_register_;
  std::map<uint32_t, V> values_;
  std::set<uint32_t> written_;
};

}  // namespace shadecast::expr::codegen
