#include "expr/codegen/ir_vectors.h"

namespace shadecast::expr::codegen {
namespace {

Handle call_on_lanes(const std::string& name, IrBuilder::Handles operands) {
  IrBuilder& builder = get_builder();
  bool varying = false;
  for (const Handle each : operands) varying |= each.varying;
  for (Handle& each : operands) each = builder.broadcast(each, varying);
  return builder.call_intrinsic(operands[0].type, varying, name + ".$", operands);
}

}  // namespace

Handle emit_real_function(RealFunction function, Handle a) {
  IrBuilder& builder = get_builder();
  if (function == RealFunction::kSqrt) {
    return builder.approximate && builder.target == Target::kCuda && a.type == Type::kFloat
               ? builder.call_intrinsic(a.type, false, "nvvm.sqrt.approx.ftz.f", {a})
               : call_on_lanes("sqrt", {a});
  }
  static constexpr std::array kNames{"", "fabs", "floor", "ceil", "roundeven"};
  Handle result = function == RealFunction::kNeg
                      ? builder.emit(a.type, a.varying, "fneg " + builder.get_typed_text(a))
                      : call_on_lanes(kNames[static_cast<int>(function)], {a});
  if (a.trait >= Trait::kNumber || builder.assumed_numbers.contains(a.id)) result.trait = Trait::kNumber;
  return result;
}

Handle emit_copy_sign(Handle magnitude, Handle sign) { return call_on_lanes("copysign", {magnitude, sign}); }

Handle emit_multiply_add(Handle a, Handle b, Handle c) {
  return get_builder().fused ? call_on_lanes("fma", {a, b, c})
                             : emit_binary(BinaryOp::kAdd, emit_binary(BinaryOp::kMul, a, b), c);
}

Handle emit_is_nan(Handle a, Handle b) {
  IrBuilder& builder = get_builder();
  const bool varying = a.varying || b.varying;
  const std::string first = builder.get_typed_text(builder.broadcast(a, varying));
  return builder.emit(Type::kMask, varying,
                      "fcmp uno " + first + ", " + builder.get_text(builder.broadcast(b, varying)));
}

Handle emit_extremum(bool maximum, bool propagates_nan, Handle a, Handle b) {
  // PTX has a one-instruction form of each kind for float only.
  if (get_builder().target != Target::kSimd && a.type == Type::kFloat)
    return call_on_lanes(std::string(maximum ? "max" : "min") + (propagates_nan ? "imum" : "num"), {a, b});
  return emit_select(maximum ? emit_binary(BinaryOp::kLess, b, a) : emit_binary(BinaryOp::kLess, a, b), a, b);
}

}  // namespace shadecast::expr::codegen
