// Builds a module of LLVM IR text from typed values, so that C++ arithmetic on those values writes a kernel.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace shadecast::expr::codegen {

enum class Target : uint8_t {
  kSimd,      // host vectors, which round exactly as the ahead-of-time code does
  kEmulator,  // the scalar kernels of kCuda, for the host
  kCuda,
};

enum class Type : uint8_t { kMask, kInt32, kInt64, kFloat, kDouble, kPointer, kConstantPointer };

// What is known about a real value. Each implies those before it.
enum class Trait : uint8_t { kAnything, kNumber, kFinite, kFiniteNotZero };

// An untyped reference to an IR value. One that is not `varying` is a scalar, which all lanes share.
struct Handle {
  uint32_t id = 0;  // 0 for an unassigned value
  Type type = Type::kMask;
  Trait trait = Trait::kAnything;
  bool varying = false;
  uint8_t padding = 0;
};

// Values are added to the builder that was constructed last on this thread.
class IrBuilder {
 public:
  using Handles = std::vector<Handle>;

  // `lane_count` is 1 unless the target is kSimd. With `fused`, a multiply-add rounds once.
  IrBuilder(Target its_target, int its_lane_count, bool its_fused);
  ~IrBuilder();
  IrBuilder(const IrBuilder&) = delete;
  IrBuilder& operator=(const IrBuilder&) = delete;

  static IrBuilder& get_current();

  // Defines an exported function. `signature` is the text between "define" and the attributes. `body` must
  // end with a terminator.
  void define_function(const std::string& signature, const std::function<void()>& body);

  // Calls the internal function `name`, and defines it by `body` on first use. The body sees constants,
  // get_arguments() and its own parameters, and no other value of the caller.
  Handles call_function(const std::string& name, bool inlined, const Handles& arguments,
                        const std::function<Handles(const Handles&)>& body);

  // The module's text.
  std::string finish() const;

  Handle make_operand(Type type, std::string text, Trait trait = Trait::kAnything);
  Handle make_constant(Type type, double value);
  Handle make_integer(Type type, int64_t value);
  Handle emit(Type type, bool varying, const std::string& instruction);
  void emit_statement(const std::string& instruction);
  void declare(const std::string& declaration) { declarations_.insert(declaration); }
  std::string allocate(const std::string& type_text);  // on the stack of the current function

  // Calls an intrinsic. "$" in `name` stands for the result type's suffix.
  Handle call_intrinsic(Type type, bool varying, std::string name, const Handles& arguments);

  std::string make_label();
  void start_block(const std::string& label);

  const std::string& get_text(Handle value) const;
  std::string get_type_text(Type type, bool varying) const;
  std::string get_typed_text(Handle value) const;
  Handle broadcast(Handle value, bool varying = true);

  // The kernel's argument block, which every function can read.
  Handle get_arguments() { return arguments_; }
  void set_arguments(Handle pointer) { arguments_ = pointer; }

  const Target target;
  const int lane_count;
  const bool fused;

  // Lets CUDA compute float square roots and quotients within 2 ulp instead of rounding them correctly.
  bool approximate = false;

  // kSimd only. Rare cases, such as a NaN in a minimum, get no code: they clear their lanes here, and the
  // caller must then repeat the work with the interpreter. See assume().
  Handle fast_path_mask;
  std::set<uint32_t> assumed_numbers;

  std::vector<std::string> loop_exits;  // labels, innermost last

 private:
  struct Function {
    std::string allocations, body;
  };

  Function build_function(const std::function<void()>& body);

  IrBuilder* outer_;
  std::vector<std::string> operands_{""};
  std::map<std::string, Handles> result_types_;  // of the internal functions
  std::set<std::string> declarations_;
  std::string definitions_;
  Function function_;
  Handle arguments_;
  int name_count_ = 0;
};

inline IrBuilder& get_builder() { return IrBuilder::get_current(); }

enum class BinaryOp : uint8_t {
  // clang-format off
  kAdd, kSub, kMul, kDiv, kRemainder, kAnd, kOr, kXor, kShiftLeft, kShiftRight, kLess, kLessEqual, kEqual
  // clang-format on
};

// Integers are signed, and their arithmetic wraps. kAnd, kOr and kXor act on the bits of any type.
Handle emit_binary(BinaryOp op, Handle a, Handle b);
Handle emit_select(Handle mask, Handle a, Handle b);
Handle emit_conversion(Type type, Handle value);  // a real to an integer truncates, and must be in range
Handle emit_bit_cast(Type type, Handle value);
Handle emit_any(Handle mask);

template <class T>
inline constexpr Type kTypeOf = std::is_same_v<T, bool>     ? Type::kMask
                                : std::is_same_v<T, float>  ? Type::kFloat
                                : std::is_same_v<T, double> ? Type::kDouble
                                : sizeof(T) == 8            ? Type::kInt64
                                                            : Type::kInt32;

template <class T>
struct Value {
  using Scalar = T;

  Value() = default;
  explicit Value(Handle its_handle) : handle(its_handle) {}
  Value(T constant)  // implicit, so that formulas can mix numbers and values
      : handle(std::is_floating_point_v<T>
                   ? get_builder().make_constant(kTypeOf<T>, static_cast<double>(constant))
                   : get_builder().make_integer(kTypeOf<T>, static_cast<int64_t>(constant))) {}

// NOLINTBEGIN(bugprone-macro-parentheses): `Result` is a type
#define SHADECAST_OPERATOR(symbol, Result, op, first, second)                  \
  friend Result operator symbol(Value a, Value b) {                            \
    return Result(emit_binary(BinaryOp::op, (first).handle, (second).handle)); \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  SHADECAST_OPERATOR(+, Value, kAdd, a, b)
  SHADECAST_OPERATOR(-, Value, kSub, a, b)
  SHADECAST_OPERATOR(*, Value, kMul, a, b)
  SHADECAST_OPERATOR(/, Value, kDiv, a, b)
  SHADECAST_OPERATOR(%, Value, kRemainder, a, b)
  SHADECAST_OPERATOR(&, Value, kAnd, a, b)
  SHADECAST_OPERATOR(|, Value, kOr, a, b)
  SHADECAST_OPERATOR(^, Value, kXor, a, b)
  SHADECAST_OPERATOR(<<, Value, kShiftLeft, a, b)
  SHADECAST_OPERATOR(>>, Value, kShiftRight, a, b)
  SHADECAST_OPERATOR(<, Value<bool>, kLess, a, b)
  SHADECAST_OPERATOR(<=, Value<bool>, kLessEqual, a, b)
  SHADECAST_OPERATOR(>, Value<bool>, kLess, b, a)
  SHADECAST_OPERATOR(>=, Value<bool>, kLessEqual, b, a)
  SHADECAST_OPERATOR(==, Value<bool>, kEqual, a, b)
#undef SHADECAST_OPERATOR

  friend Value<bool> operator!=(Value a, Value b) { return Value<bool>(emit_not((a == b).handle)); }
  Value operator!() const
    requires std::is_same_v<T, bool>
  {
    return Value(emit_not(handle));
  }
  Value& operator+=(Value other) { return *this = *this + other; }
  Value& operator-=(Value other) { return *this = *this - other; }

  Handle handle{.type = kTypeOf<T>};

 private:
  static Handle emit_not(Handle mask) {
    return emit_binary(BinaryOp::kXor, mask, get_builder().make_integer(Type::kMask, 1));
  }
};

using Floats = Value<float>;
using Doubles = Value<double>;
using Ints = Value<int32_t>;
using Longs = Value<int64_t>;
using Mask = Value<bool>;

template <class To, class From>
Value<To> convert(Value<From> value) {
  return Value<To>(emit_conversion(kTypeOf<To>, value.handle));
}

// Whether any lane is set, as a scalar.
inline Mask is_any_set(Mask mask) { return Mask(emit_any(mask.handle)); }

// A struct or array whose members are all values, at any depth, converts to and from their handles. So it can
// be selected, kept in a variable and passed to a function as a whole.
template <class Aggregate>
IrBuilder::Handles flatten(const Aggregate& aggregate) {
  static_assert(sizeof(Aggregate) % sizeof(Handle) == 0 && alignof(Aggregate) == alignof(Handle));
  const auto handles = std::bit_cast<std::array<Handle, sizeof(Aggregate) / sizeof(Handle)>>(aggregate);
  return {handles.begin(), handles.end()};
}

template <class Aggregate>
Aggregate unflatten(const IrBuilder::Handles& handles) {
  std::array<Handle, sizeof(Aggregate) / sizeof(Handle)> array;
  for (size_t i = 0; i < array.size(); ++i) array[i] = handles.at(i);
  return std::bit_cast<Aggregate>(array);
}

template <class Aggregate>
Aggregate choose(Mask mask, const Aggregate& a, const Aggregate& b) {
  IrBuilder::Handles result = flatten(a);
  const IrBuilder::Handles other = flatten(b);
  for (size_t i = 0; i < result.size(); ++i) result[i] = emit_select(mask.handle, result[i], other[i]);
  return unflatten<Aggregate>(result);
}

// Every member is 0.
template <class Aggregate>
Aggregate make_zero() {
  IrBuilder::Handles handles = flatten(Aggregate{});
  for (Handle& each : handles) each = get_builder().make_constant(each.type, 0);
  return unflatten<Aggregate>(handles);
}

}  // namespace shadecast::expr::codegen
