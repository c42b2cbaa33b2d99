// The basic operations. Every evaluator implements exactly this table.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shadecast::expr {

// NaN propagates as in NumPy. Comparisons give 1 or 0. `name` is what pickles store.
// clang-format off
#define SHADECAST_OPS(X)                                                                       \
  X(Copy, "copy", 1) X(Neg, "neg", 1) X(Abs, "abs", 1) X(Square, "square", 1)                  \
  X(Sqrt, "sqrt", 1) X(Floor, "floor", 1) X(Round, "round", 1) /* ties to even */              \
  X(Sin, "sin", 1) X(Cos, "cos", 1) X(Asin, "asin", 1) X(Acos, "acos", 1)                      \
  X(Exp, "exp", 1) X(Log, "log", 1) X(IsNan, "isnan", 1)                                       \
  X(Add, "add", 2) X(Sub, "sub", 2) X(Mul, "mul", 2) X(Div, "div", 2)                          \
  X(Min, "min", 2) X(Max, "max", 2) X(Mod, "mod", 2) /* takes the divisor's sign */            \
  X(Pow, "pow", 2) X(Atan2, "atan2", 2) X(Length2, "length2", 2)                               \
  X(Less, "less", 2) X(LessEqual, "less_equal", 2) X(Equal, "equal", 2)                        \
  X(Select, "select", 3) /* a != 0 ? b : c */ X(Length3, "length3", 3)                         \
  X(SmoothMin, "smooth_min", 3) X(SmoothMax, "smooth_max", 3) /* c > 0 is the blend's width */ \
  /* The rest arise only in tapes, by fusion. */                                               \
  X(MulAdd, "mul_add", 3) X(Min3, "min3", 3) X(Max3, "max3", 3) X(Median, "median", 3)         \
  X(MinMax, "min_max", 3) /* max(min(a, b), c) */ X(MaxMin, "max_min", 3) /* min(max(a, b), c) */

enum class Op : uint8_t {
#define X(id, name, arity) k##id,
  SHADECAST_OPS(X)
#undef X
  kConstant,
  kInput,      // differs from point to point
  kParameter,  // a named number, the same for a whole call
  // Output i of f(x, y) is Result(Argument(Argument(f, x), y), i): see function.h.
  kFunction,
  kArgument,
  kResult,
};
// clang-format on

struct OpInfo {
  std::string_view name;
  int arity;
};

// clang-format off
inline constexpr std::array kOpInfo = {
#define X(id, name, arity) OpInfo{name, arity},
  SHADECAST_OPS(X)
#undef X
  OpInfo{"constant", 0}, OpInfo{"input", 0}, OpInfo{"parameter", 0},
  OpInfo{"function", 0}, OpInfo{"argument", 2}, OpInfo{"result", 2}};
// clang-format on

inline constexpr int kOperationCount = static_cast<int>(Op::kConstant);

constexpr bool is_basic(Op op) { return op < Op::kConstant; }
constexpr bool is_ordering(Op op) {
  return op == Op::kMin || op == Op::kMax || (op >= Op::kMin3 && op <= Op::kMaxMin);
}
constexpr int arity(Op op) { return kOpInfo[static_cast<int>(op)].arity; }
constexpr std::string_view name(Op op) { return kOpInfo[static_cast<int>(op)].name; }

Op operation_named(std::string_view name);

// The reference result, in double precision. Unused operands are ignored.
double apply(Op op, double a, double b = 0, double c = 0);

}  // namespace shadecast::expr
