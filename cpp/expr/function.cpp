#include "expr/function.h"

#include <stdexcept>

namespace shadecast::expr {

std::vector<Expr> call(std::shared_ptr<const Function> function, std::span<const Expr> arguments) {
  if (!function || std::ssize(arguments) != function->inputs) {
    throw std::invalid_argument("wrong number of arguments for a native function");
  }
  const int outputs = function->outputs;
  Expr applied = Expr::function(std::move(function));
  for (const Expr& each : arguments) applied = Expr::verbatim(Op::kArgument, applied, each, each);
  std::vector<Expr> results;
  results.reserve(outputs);
  for (int i = 0; i < outputs; ++i) results.push_back(Expr::verbatim(Op::kResult, applied, i, i));
  return results;
}

}  // namespace shadecast::expr
