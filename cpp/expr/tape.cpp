#include "expr/tape.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "expr/codegen/native_code.h"
#include "expr/function.h"
#include "expr/fusion.h"

namespace shadecast::expr {
namespace {

class Assembler {
 public:
  Assembler(const Listing& listing, Tape& tape)
      : rows_(listing.rows()), tape_(tape), steps_(fused_steps(listing)), slots_(steps_.size()) {
    for (uint32_t row = 0; row < rows_.size(); ++row) {
      const Node& node = *rows_[row].node;
      if (node.op == Op::kResult) results_of_call_[rows_[row].operands[0]].push_back(row);
      if (node.op != Op::kFunction) continue;
      slots_[row] = tape.functions.size();
      tape.functions.push_back(node.callee);
      tape.fixed_registers =
          std::max<uint32_t>(tape.fixed_registers, tape.inputs + node.callee->inputs + node.callee->outputs);
    }
    tape.register_count = tape.fixed_registers;
    for (uint32_t row = 0; row < steps_.size(); ++row) {
      if (steps_[row].uses > 0) add(row);
    }
    for (const uint32_t row : listing.root_rows()) {
      const bool computed = steps_[row].varying && steps_[row].op != Op::kInput;
      if (!computed) copy(row, tape.register_count++);
      tape.outputs.push_back(computed ? slots_[row] : tape.instructions.back().out);
    }
    tape.uniforms = Listing(std::move(uniform_roots_));
  }

 private:
  void add(uint32_t row) {
    const Step& step = steps_[row];
    Node* node = rows_[row].node;
    if (!step.varying) {
      slots_[row] = uniform_roots_.size();
      uniform_roots_.emplace_back(node);
    } else if (step.op == Op::kInput) {
      if (node->value >= tape_.inputs)
        throw std::invalid_argument("a traced value was used outside its function");
      slots_[row] = static_cast<uint32_t>(node->value);
    } else if (step.op == Op::kResult) {
      add_call(step.operands[0]);
    } else if (is_basic(step.op)) {
      add_operation(step);
      slots_[row] = tape_.instructions.back().out;
    }
  }

  void add_operation(const Step& step) {
    Instruction instruction{step.op, 0, step.addend || step.factor || step.absolute, step.absolute, 0, {}, 0};
    if (instruction.finished) {
      instruction.finish = uniform_roots_.size();
      uniform_roots_.insert(uniform_roots_.end(), {step.addend.value_or(-0.0), step.factor.value_or(1)});
    }
    for (int i = arity(step.op) - 1; i >= 0; --i) {
      instruction.in[i] = slots_[step.operands[i]];
      if (!steps_[step.operands[i]].varying) instruction.uniform_mask |= 1 << i;
      release(step.operands[i]);
    }
    instruction.out = take_register();
    tape_.instructions.push_back(instruction);
  }

  // Runs at the first of a call's results, and fetches them all.
  void add_call(uint32_t last_argument) {
    const auto results = results_of_call_.extract(last_argument);
    if (results.empty()) return;
    std::vector<uint32_t> chain;  // last argument first
    uint32_t row = last_argument;
    for (; steps_[row].op == Op::kArgument; row = steps_[row].operands[0]) chain.push_back(row);
    const Function* function = rows_[row].node->callee.get();
    if (function == nullptr || std::ssize(chain) != function->inputs)
      throw std::invalid_argument("a native call is malformed");
    uint32_t next = tape_.inputs;
    for (auto link = chain.rbegin(); link != chain.rend(); ++link) copy(steps_[*link].operands[1], next++);
    // Calls that begin with the same arguments share those links.
    for (const uint32_t link : chain) {
      if (link != last_argument && --steps_[link].uses > 0) break;
      release(steps_[link].operands[1]);
    }
    tape_.instructions.push_back({Op::kFunction, 0, false, false, next, {tape_.inputs, slots_[row]}, 0});
    for (const uint32_t result : results.mapped()) {
      const double index = rows_[result].node->operands[1]->value;
      if (!(index >= 0 && index < function->outputs))
        throw std::invalid_argument("a native call is malformed");
      slots_[result] = take_register();
      tape_.instructions.push_back(
          {Op::kCopy, 0, false, false, slots_[result], {next + static_cast<uint32_t>(index)}, 0});
    }
  }

  void copy(uint32_t row, uint32_t out) {
    tape_.instructions.push_back({Op::kCopy, !steps_[row].varying, false, false, out, {slots_[row]}, 0});
  }

  void release(uint32_t row) {
    Step& step = steps_[row];
    if (step.varying && --step.uses == 0 && step.op != Op::kInput) free_registers_.push_back(slots_[row]);
  }

  uint32_t take_register() {
    if (free_registers_.empty()) return tape_.register_count++;
    const uint32_t taken = free_registers_.back();
    free_registers_.pop_back();
    return taken;
  }

  const std::vector<Listing::Row>& rows_;
  Tape& tape_;
  std::vector<Step> steps_;
  std::vector<uint32_t> slots_;  // each step's register, uniform or function
  std::vector<uint32_t> free_registers_;
  std::vector<Expr> uniform_roots_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> results_of_call_;
};

}  // namespace

Tape::Tape(std::vector<Expr> results, int input_count) : inputs(input_count), fixed_registers(inputs) {
  if (results.empty()) throw std::invalid_argument("a traced function must return something");
  const Listing listing(std::move(results));
  const Assembler assembler(listing, *this);
  native = NativeCode::find(*this);
}

Tape::Tape(std::vector<Instruction> code, const std::vector<double>& uniform_values)
    : inputs(kInputs),
      fixed_registers(kInputs),
      register_count(kInputs + code.size()),
      instructions(std::move(code)),
      outputs{register_count - 1},
      uniforms(std::vector<Expr>(uniform_values.begin(), uniform_values.end())) {
  native = std::make_shared<NativeCode>(*this);
}

Program::Program(std::shared_ptr<const Tape> compiled, const Parameters& parameters)
    : tape(std::move(compiled)),
      precise_uniforms(tape->uniforms.evaluate(parameters)),
      uniforms(precise_uniforms.begin(), precise_uniforms.end()),
      native(tape->native.get()) {}

}  // namespace shadecast::expr
