#include "expr/codegen/ir_builder.h"

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <utility>

namespace shadecast::expr::codegen {
namespace {

thread_local IrBuilder* current_builder = nullptr;

bool is_real(Type type) { return type == Type::kFloat || type == Type::kDouble; }
bool is_pointer(Type type) { return type == Type::kPointer || type == Type::kConstantPointer; }
int get_bit_count(Type type) {
  return type == Type::kMask ? 1 : type == Type::kInt32 || type == Type::kFloat ? 32 : 64;
}

template <class Format>
std::string join(const IrBuilder::Handles& handles, Format format) {
  std::string text;
  for (const Handle each : handles) text.append(text.empty() ? "" : ", ").append(format(each));
  return text;
}

bool is_number(Handle value) {
  return value.trait >= Trait::kNumber || get_builder().assumed_numbers.contains(value.id);
}

// A sum or a product is a number if one operand is, and the other is at least `safe`.
Trait get_result_trait(Handle a, Handle b, Trait safe) {
  return (is_number(a) && b.trait >= safe) || (is_number(b) && a.trait >= safe) ? Trait::kNumber
                                                                                : Trait::kAnything;
}

}  // namespace

IrBuilder::IrBuilder(Target its_target, int its_lane_count, bool its_fused)
    : target(its_target),
      lane_count(its_lane_count),
      fused(its_fused),
      outer_(std::exchange(current_builder, this)) {
  fast_path_mask = make_integer(Type::kMask, 1);
}

IrBuilder::~IrBuilder() { current_builder = outer_; }

IrBuilder& IrBuilder::get_current() { return *current_builder; }

IrBuilder::Function IrBuilder::build_function(const std::function<void()>& body) {
  Function caller = std::exchange(function_, {});
  std::vector<std::string> caller_exits = std::exchange(loop_exits, {});
  body();
  loop_exits = std::move(caller_exits);
  return std::exchange(function_, std::move(caller));
}

void IrBuilder::define_function(const std::string& signature, const std::function<void()>& body) {
  const Function function = build_function(body);
  definitions_ += "define " + signature + " #0 {\n" + function.allocations + function.body + "}\n";
}

IrBuilder::Handles IrBuilder::call_function(const std::string& name, bool inlined, const Handles& arguments,
                                            const std::function<Handles(const Handles&)>& body) {
  const auto format_typed = [&](Handle each) { return get_typed_text(each); };
  const auto format_struct = [&](const Handles& members) {
    return "{" + join(members, [&](Handle each) { return get_type_text(each.type, each.varying); }) + "}";
  };
  Handles passed, parameters;
  for (const Handle each : arguments) passed.push_back(broadcast(each, !is_pointer(each.type)));
  // A global needs no passing; a parameter keeps its name in every function.
  const bool passes_block = arguments_.id != 0 && get_text(arguments_).front() == '%';
  if (!result_types_.contains(name)) {
    for (const Handle each : passed) {
      parameters.push_back(make_operand(each.type, "%p" + std::to_string(name_count_++)));
      parameters.back().varying = each.varying;
    }
    Handles results;
    const Function function = build_function([&] {
      results = body(parameters);
      for (Handle& each : results) each = broadcast(each, !is_pointer(each.type));
      const std::string type = format_struct(results);
      std::string packed = "poison";
      for (size_t i = 0; i < results.size(); ++i) {
        std::string instruction = "insertvalue ";
        instruction.append(type).append(" ").append(packed).append(", ").append(get_typed_text(results[i]));
        packed = get_text(emit(Type::kMask, false, instruction.append(", ").append(std::to_string(i))));
      }
      emit_statement("ret " + type + " " + packed);
    });
    if (passes_block) parameters.push_back(arguments_);
    definitions_ += "define internal " + format_struct(results) + " @" + name + "(" +
                    join(parameters, format_typed) + (inlined ? ") alwaysinline" : ") noinline") + " #0 {\n" +
                    function.allocations + function.body + "}\n";
    result_types_[name] = results;
  }
  if (passes_block) passed.push_back(arguments_);
  Handles results = result_types_.at(name);
  const std::string type = format_struct(results);
  const Handle packed =
      emit(Type::kMask, false, "call " + type + " @" + name + "(" + join(passed, format_typed) + ")");
  const std::string prefix = "extractvalue " + type + " " + get_text(packed) + ", ";
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = emit(results[i].type, results[i].varying, prefix + std::to_string(i));
  return results;
}

std::string IrBuilder::finish() const {
  std::string text;
  for (const std::string& each : declarations_) text.append(each).push_back('\n');
  // The host sets flush-to-zero in parallel_for.
  const char* denormals = target == Target::kCuda ? R"("denormal-fp-math-f32"="preserve-sign")" : "";
  return text + definitions_ + "attributes #0 = { nounwind " + denormals + " }\n";
}

Handle IrBuilder::make_operand(Type type, std::string text, Trait trait) {
  operands_.push_back(std::move(text));
  return {static_cast<uint32_t>(operands_.size() - 1), type, trait};
}

Handle IrBuilder::make_constant(Type type, double value) {
  if (!is_real(type)) return make_integer(type, static_cast<int64_t>(value));
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "0x%016llX", std::bit_cast<unsigned long long>(value));
  return make_operand(type, text.data(),
                      std::isnan(value)   ? Trait::kAnything
                      : std::isinf(value) ? Trait::kNumber
                      : value == 0        ? Trait::kFinite
                                          : Trait::kFiniteNotZero);
}

Handle IrBuilder::make_integer(Type type, int64_t value) {
  if (type == Type::kMask) return make_operand(type, value != 0 ? "true" : "false");
  return make_operand(type, is_pointer(type) ? "null" : std::to_string(value));
}

Handle IrBuilder::emit(Type type, bool varying, const std::string& instruction) {
  Handle result = make_operand(type, "%v" + std::to_string(name_count_++));
  result.varying = varying && lane_count > 1;
  function_.body.append(operands_.back()).append(" = ").append(instruction).push_back('\n');
  return result;
}

void IrBuilder::emit_statement(const std::string& instruction) {
  function_.body.append(instruction).push_back('\n');
}

std::string IrBuilder::allocate(const std::string& type_text) {
  std::string name = "%s" + std::to_string(name_count_++);
  function_.allocations.append(name).append(" = alloca ").append(type_text).push_back('\n');
  return name;
}

Handle IrBuilder::call_intrinsic(Type type, bool varying, std::string name, const Handles& arguments) {
  if (const size_t at = name.find('$'); at != std::string::npos) {
    name.replace(at, 1,
                 (varying && lane_count > 1 ? "v" + std::to_string(lane_count) : "") +
                     (is_real(type) ? "f" : "i") + std::to_string(get_bit_count(type)));
  }
  const std::string callee = get_type_text(type, varying) + " @llvm." + name + "(";
  declare("declare " + callee +
          join(arguments, [&](Handle each) { return get_type_text(each.type, each.varying); }) + ")");
  return emit(type, varying,
              "call " + callee + join(arguments, [&](Handle each) { return get_typed_text(each); }) + ")");
}

std::string IrBuilder::make_label() { return "b" + std::to_string(name_count_++); }

void IrBuilder::start_block(const std::string& label) { function_.body.append(label).append(":\n"); }

const std::string& IrBuilder::get_text(Handle value) const {
  if (value.id == 0) throw std::logic_error("a kernel reads an unassigned value");
  return operands_[value.id];
}

std::string IrBuilder::get_type_text(Type type, bool varying) const {
  std::string scalar = type == Type::kFloat    ? "float"
                       : type == Type::kDouble ? "double"
                       : is_pointer(type)      ? "ptr"
                                               : "i" + std::to_string(get_bit_count(type));
  if (is_pointer(type) && target == Target::kCuda)
    scalar += type == Type::kPointer ? " addrspace(1)" : " addrspace(4)";
  return varying && lane_count > 1 ? "<" + std::to_string(lane_count) + " x " + scalar + ">" : scalar;
}

std::string IrBuilder::get_typed_text(Handle value) const {
  return get_type_text(value.type, value.varying) + " " + get_text(value);
}

Handle IrBuilder::broadcast(Handle value, bool varying) {
  if (!varying || value.varying || lane_count == 1) return value;
  const std::string scalar = get_typed_text(value), type = get_type_text(value.type, true);
  Handle result;
  if (get_text(value).front() != '%') {
    result = make_operand(value.type, "splat (" + scalar + ")");
    result.varying = true;
  } else {
    const Handle first = emit(value.type, true, "insertelement " + type + " poison, " + scalar + ", i32 0");
    result = emit(value.type, true,
                  "shufflevector " + get_typed_text(first) + ", " + type + " poison, " +
                      get_type_text(Type::kInt32, true) + " zeroinitializer");
  }
  result.trait = value.trait;
  return result;
}

Handle emit_binary(BinaryOp op, Handle a, Handle b) {
  using enum BinaryOp;
  IrBuilder& builder = get_builder();
  if (a.type == Type::kMask &&
      (op == kAnd || op == kOr)) {  // constant masks fold, so dead branches emit nothing
    const char *identity = op == kAnd ? "true" : "false", *absorbing = op == kAnd ? "false" : "true";
    if (builder.get_text(a) == identity || builder.get_text(b) == absorbing) return b;
    if (builder.get_text(b) == identity || builder.get_text(a) == absorbing) return a;
  }
  if (a.type == Type::kMask && op == kXor && builder.get_text(b) == "true" && builder.get_text(a) == "true")
    return builder.make_integer(Type::kMask, 0);
  const bool real = is_real(a.type), varying = a.varying || b.varying;
  if (real && op >= kAnd && op <= kXor) {
    const Type bits = a.type == Type::kFloat ? Type::kInt32 : Type::kInt64;
    return emit_bit_cast(a.type, emit_binary(op, emit_bit_cast(bits, a), emit_bit_cast(bits, b)));
  }
  if (op == kDiv && a.type == Type::kFloat && builder.approximate && builder.target == Target::kCuda)
    return builder.call_intrinsic(a.type, false, "nvvm.div.approx.ftz.f", {a, b});
  static constexpr std::array kRealNames{"fadd", "fsub", "fmul", "fdiv",     "frem",     "",        "",
                                         "",     "",     "",     "fcmp olt", "fcmp ole", "fcmp oeq"};
  static constexpr std::array kIntegerNames{"add", "sub", "mul",  "sdiv",     "srem",     "and",    "or",
                                            "xor", "shl", "ashr", "icmp slt", "icmp sle", "icmp eq"};
  std::string text = (real ? kRealNames : kIntegerNames)[static_cast<int>(op)];
  if (real && op <= kMul && builder.target != Target::kSimd) text += " contract";
  text.append(" ").append(builder.get_typed_text(builder.broadcast(a, varying)));
  text.append(", ").append(builder.get_text(builder.broadcast(b, varying)));
  Handle result = builder.emit(op >= kLess ? Type::kMask : a.type, varying, text);
  if (real && op <= kMul)
    result.trait = get_result_trait(a, b, op == kMul ? Trait::kFiniteNotZero : Trait::kFinite);
  return result;
}

Handle emit_select(Handle mask, Handle a, Handle b) {
  IrBuilder& builder = get_builder();
  if (builder.get_text(mask) == "true" || a.id == b.id) return a;
  if (builder.get_text(mask) == "false") return b;
  const bool varying = mask.varying || a.varying || b.varying;
  std::string text = "select " + builder.get_typed_text(mask);
  for (const Handle each : {a, b})
    text.append(", ").append(builder.get_typed_text(builder.broadcast(each, varying)));
  Handle result = builder.emit(a.type, varying, text);
  result.trait = is_number(a) && is_number(b) ? Trait::kNumber : Trait::kAnything;
  return result;
}

namespace {

Handle emit_cast(const std::string& name, Type type, Handle value) {
  IrBuilder& builder = get_builder();
  if (type == value.type) return value;
  return builder.emit(
      type, value.varying,
      name + " " + builder.get_typed_text(value) + " to " + builder.get_type_text(type, value.varying));
}

}  // namespace

Handle emit_conversion(Type type, Handle value) {
  const bool widens = get_bit_count(type) > get_bit_count(value.type), is_mask = value.type == Type::kMask;
  if (is_real(type) && is_real(value.type)) return emit_cast(widens ? "fpext" : "fptrunc", type, value);
  if (is_real(type)) return emit_cast(is_mask ? "uitofp" : "sitofp", type, value);
  if (!is_real(value.type)) return emit_cast(is_mask ? "zext" : widens ? "sext" : "trunc", type, value);
  // Freezing makes a result that is out of range arbitrary instead of poison.
  return get_builder().emit(type, value.varying,
                            "freeze " + get_builder().get_typed_text(emit_cast("fptosi", type, value)));
}

Handle emit_bit_cast(Type type, Handle value) { return emit_cast("bitcast", type, value); }

Handle emit_any(Handle mask) {
  if (!mask.varying) return mask;
  IrBuilder& builder = get_builder();
  const std::string type = "i" + std::to_string(builder.lane_count);
  const Handle bits =
      builder.emit(Type::kMask, false, "bitcast " + builder.get_typed_text(mask) + " to " + type);
  return builder.emit(Type::kMask, false, "icmp ne " + type + " " + builder.get_text(bits) + ", 0");
}

}  // namespace shadecast::expr::codegen
