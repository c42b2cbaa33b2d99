#include "expr/codegen/ir_memory.h"

namespace shadecast::expr::codegen {
namespace {

std::string get_stored_type(const Access& access) {
  const IrBuilder& builder = get_builder();
  if (access.stored_bits == 0) return builder.get_type_text(access.type, access.varying);
  const std::string scalar = "i" + std::to_string(access.stored_bits);
  return access.varying && builder.lane_count > 1
             ? "<" + std::to_string(builder.lane_count) + " x " + scalar + ">"
             : scalar;
}

std::string get_alignment(const Access& access) {
  const bool narrow = access.type == Type::kInt32 || access.type == Type::kFloat;
  return std::to_string(access.stored_bits != 0 ? access.stored_bits / 8 : narrow ? 4 : 8);
}

Handle extend_stored(Handle stored, const Access& access) {
  if (access.stored_bits == 0) return stored;
  IrBuilder& builder = get_builder();
  return builder.emit(access.type, access.varying,
                      (access.type == Type::kMask ? "trunc " : "zext ") + get_stored_type(access) + " " +
                          builder.get_text(stored) + " to " +
                          builder.get_type_text(access.type, access.varying));
}

Handle add_bytes(Handle pointer, Handle bytes) {
  IrBuilder& builder = get_builder();
  return builder.emit(
      pointer.type, bytes.varying,
      "getelementptr i8, " + builder.get_typed_text(pointer) + ", " + builder.get_typed_text(bytes));
}

std::string format_address(const Address& address) {
  return get_builder().get_typed_text(address.get_pointer().handle);
}

}  // namespace

Address Address::advance(Handle index, int64_t stride) const {
  return {{add_bytes(base.handle, (Longs(emit_conversion(Type::kInt64, index)) * stride).handle)}, offset};
}

Pointer Address::get_pointer() const {
  return offset == 0 ? base : Pointer{add_bytes(base.handle, Longs(offset).handle)};
}

Handle emit_load(const Address& address, const Access& access) {
  const std::string text = "load " + get_stored_type(access) + ", " + format_address(address) + ", align " +
                           get_alignment(access) + (access.invariant ? ", !invariant.load !{}" : "");
  return extend_stored(get_builder().emit(access.type, access.varying, text), access);
}

Handle emit_gather(const Address& address, Handle index, int64_t stride, const Access& access) {
  if (!index.varying) return emit_load(address.advance(index, stride), access);
  IrBuilder& builder = get_builder();
  const Access lanes{access.type, access.stored_bits, true};
  const std::string type = get_stored_type(lanes), mask = builder.get_type_text(Type::kMask, true),
                    width = std::to_string(builder.lane_count), bytes = get_alignment(access);
  const Handle pointers = builder.emit(Type::kPointer, true,
                                       "getelementptr [" + std::to_string(stride) + " x i8], " +
                                           format_address(address) + ", " + builder.get_typed_text(index));
  const bool real = access.type == Type::kFloat || access.type == Type::kDouble;
  const std::string callee = type + " @llvm.masked.gather.v" + width + (real ? "f" : "i") +
                             std::to_string(8 * std::stoi(bytes)) + ".v" + width + "p0(";
  builder.declare("declare " + callee + builder.get_type_text(Type::kPointer, true) + ", i32, " + mask +
                  ", " + type + ")");
  return extend_stored(builder.emit(access.type, true,
                                    "call " + callee + builder.get_typed_text(pointers) + ", i32 " + bytes +
                                        ", " + mask + " splat (i1 true), " + type + " poison)"),
                       lanes);
}

void emit_store(const Address& address, Handle value, int stored_bits) {
  IrBuilder& builder = get_builder();
  const Access access{value.type, stored_bits, value.varying};
  const std::string type = get_stored_type(access);
  if (stored_bits != 0) {
    value = builder.emit(
        value.type, value.varying,
        (value.type == Type::kMask ? "zext " : "trunc ") + builder.get_typed_text(value) + " to " + type);
  }
  const std::string destination = format_address(address);
  builder.emit_statement("store " + type + " " + builder.get_text(value) + ", " + destination + ", align " +
                         get_alignment(access));
}

std::array<Floats, 4> load_float4(const Address& address) {
  IrBuilder& builder = get_builder();
  const Handle vector =
      builder.emit(Type::kFloat, false,
                   "load <4 x float>, " + format_address(address) + ", align 16, !invariant.load !{}");
  const std::string prefix = "extractelement <4 x float> " + builder.get_text(vector) + ", i32 ";
  std::array<Floats, 4> values;
  for (int i = 0; i < 4; ++i)
    values[i] = Floats(builder.emit(Type::kFloat, false, prefix + std::to_string(i)));
  return values;
}

void store_float4(const Address& address, const std::array<Floats, 4>& values) {
  IrBuilder& builder = get_builder();
  std::string vector = "poison";
  for (int i = 0; i < 4; ++i) {
    std::string text = "insertelement <4 x float> ";
    text.append(vector).append(", ").append(builder.get_typed_text(values[i].handle)).append(", i32 ");
    vector = builder.get_text(builder.emit(Type::kFloat, false, text.append(std::to_string(i))));
  }
  builder.emit_statement("store <4 x float> " + vector + ", " + format_address(address) + ", align 16");
}

}  // namespace shadecast::expr::codegen
