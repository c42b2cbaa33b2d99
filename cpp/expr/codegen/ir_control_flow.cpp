#include "expr/codegen/ir_control_flow.h"

#include <exception>
#include <stdexcept>
#include <utility>

#include "base/threads.h"

namespace shadecast::expr::codegen {
namespace {

thread_local std::exception_ptr pending_interrupt;

int32_t poll_interrupt() noexcept {
  try {
    if (!pending_interrupt) checkpoint();
  } catch (...) {
    pending_interrupt = std::current_exception();
  }
  return pending_interrupt ? 1 : 0;
}

void emit_jump(const std::string& label) { get_builder().emit_statement("br label %" + label); }

void emit_branch(Mask condition, const std::string& if_set, const std::string& if_clear) {
  IrBuilder& builder = get_builder();
  builder.emit_statement("br " + builder.get_typed_text(is_any_set(condition).handle) + ", label %" + if_set +
                         ", label %" + if_clear);
}

}  // namespace

StackSlots::StackSlots(IrBuilder::Handles prototype, bool varying, int count) : types_(std::move(prototype)) {
  IrBuilder& builder = get_builder();
  for (Handle& each : types_) {
    each.varying = varying && builder.lane_count > 1 && each.type < Type::kPointer;
    const std::string type = builder.get_type_text(each.type, each.varying);
    names_.push_back(builder.allocate(count > 1 ? "[" + std::to_string(count) + " x " + type + "]" : type));
  }
}

std::string StackSlots::get_address(size_t member, const Ints* index) const {
  if (index == nullptr) return names_[member];
  IrBuilder& builder = get_builder();
  return builder.get_text(builder.emit(
      Type::kPointer, false,
      "getelementptr inbounds " + builder.get_type_text(types_[member].type, types_[member].varying) +
          ", ptr " + names_[member] + ", " + builder.get_typed_text(index->handle)));
}

IrBuilder::Handles StackSlots::load(const Ints* index) const {
  IrBuilder& builder = get_builder();
  IrBuilder::Handles values;
  for (size_t i = 0; i < types_.size(); ++i) {
    const Handle slot = types_[i];
    values.push_back(builder.emit(
        slot.type, slot.varying,
        "load " + builder.get_type_text(slot.type, slot.varying) + ", ptr " + get_address(i, index)));
  }
  return values;
}

void StackSlots::store(const IrBuilder::Handles& values, const Ints* index) const {
  IrBuilder& builder = get_builder();
  for (size_t i = 0; i < types_.size(); ++i) {
    const Handle value = builder.broadcast(values[i], types_[i].varying);
    if (value.varying != types_[i].varying || value.type != types_[i].type)
      throw std::logic_error("a kernel stores a value in a variable of another type");
    builder.emit_statement("store " + builder.get_typed_text(value) + ", ptr " + get_address(i, index));
  }
}

void emit_if(Mask condition, const Body& body, const Body& otherwise) {
  IrBuilder& builder = get_builder();
  if (builder.get_text(condition.handle) == "true") return body();
  if (builder.get_text(condition.handle) == "false") return otherwise ? otherwise() : void();
  const std::string taken = builder.make_label(), join = builder.make_label(),
                    skipped = otherwise ? builder.make_label() : join;
  emit_branch(condition, taken, skipped);
  builder.start_block(taken);
  body();
  emit_jump(join);
  if (otherwise) {
    builder.start_block(skipped);
    otherwise();
    emit_jump(join);
  }
  builder.start_block(join);
}

void emit_switch(Ints selector, std::span<const int> cases, const std::function<void(size_t)>& body) {
  if (cases.size() <= 1) return cases.empty() ? void() : body(0);
  IrBuilder& builder = get_builder();
  std::vector<std::string> labels;
  std::string table;
  for (const int value : cases) {
    labels.push_back(builder.make_label());
    if (labels.size() > 1)
      table.append(" i32 ").append(std::to_string(value)).append(", label %").append(labels.back());
  }
  const std::string join = builder.make_label();
  builder.emit_statement("switch " + builder.get_typed_text(selector.handle) + ", label %" + labels[0] +
                         " [" + table + "]");
  for (size_t i = 0; i < cases.size(); ++i) {
    builder.start_block(labels[i]);
    body(i);
    emit_jump(join);
  }
  builder.start_block(join);
}

void emit_loop(const Body& body) {
  IrBuilder& builder = get_builder();
  const std::string head = builder.make_label(), exit = builder.make_label();
  builder.loop_exits.push_back(exit);
  emit_jump(head);
  builder.start_block(head);
  body();
  emit_jump(head);
  builder.start_block(exit);
  builder.loop_exits.pop_back();
}

void break_if(Mask condition) {
  IrBuilder& builder = get_builder();
  const std::string next = builder.make_label();
  emit_branch(condition, builder.loop_exits.back(), next);
  builder.start_block(next);
}

void emit_for(Ints begin, Ints end, const std::function<void(Ints)>& body) {
  const Variable<Ints> counter(begin, false);
  emit_loop([&] {
    const Ints index = counter.get();
    break_if(index >= end);
    body(index);
    counter.set(index + 1);
  });
}

Mask is_cancelled() {
  IrBuilder& builder = get_builder();
  const std::string instruction = builder.target == Target::kCuda
                                      ? "load volatile i32, ptr addrspace(1) @cancelled"
                                      : "call i32 inttoptr (i64 " +
                                            std::to_string(std::bit_cast<uintptr_t>(&poll_interrupt)) +
                                            " to ptr)()";
  return Ints(builder.emit(Type::kInt32, false, instruction)) != 0;
}

void rethrow_interrupt() {
  if (pending_interrupt) std::rethrow_exception(std::exchange(pending_interrupt, nullptr));
}

}  // namespace shadecast::expr::codegen
