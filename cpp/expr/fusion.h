// Merging operations into fewer, larger instructions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "expr/listing.h"

namespace shadecast::expr {

// A row of a listing on its way to becoming an instruction.
struct Step {
  Op op;
  bool varying;
  std::array<uint32_t, 3> operands;
  uint32_t uses = 0;  // 0 if the result does not need it

  // Applied to the operation's result in this order. The first two are uniform.
  std::optional<Expr> addend{}, factor{};
  bool absolute = false;

  std::span<const uint32_t> used_operands() const { return std::span(operands).first(arity(op)); }
};

// One step a row.
std::vector<Step> fused_steps(const Listing& listing);

}  // namespace shadecast::expr
