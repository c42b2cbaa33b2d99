// Finding the materials that differ only in their constants, so that one program can serve them all.
#pragma once

#include "expr/listing.h"
#include "render/inputs.h"

namespace shadecast {

// Graphs with every use of a constant replaced by a numbered slot. Those that differed only in their
// constants now have the very same roots.
struct Pattern {
  explicit Pattern(std::vector<expr::Expr> graphs);

  std::vector<expr::Expr> roots;
  std::vector<double> constants;  // for each slot
  InputSet reads = 0;
  std::vector<std::string> parameters;
};

// Patterns with the same roots. A slot on which they all agree becomes a parameter, and costs nothing per
// pixel.
struct Family {
  explicit Family(std::span<const Pattern* const> members);

  // In these, slot i is the column `varying[i]` of the members' constants.
  std::vector<expr::Expr> roots() const;

  std::vector<int> varying;
  std::vector<float> table;  // a row for each member, and a column for each varying slot
  expr::Parameters shared;

 private:
  std::vector<expr::Expr> pattern_;
};

}  // namespace shadecast
