// A material's graphs, compiled to one tape for each step of the pipeline.
#pragma once

#include <optional>

#include "base/cached.h"
#include "expr/tape.h"
#include "render/inputs.h"

namespace shadecast {

struct Stage {
  // If `by_place`, each point runs only the code that matters near its object position.
  Stage(std::vector<expr::Expr> results, bool by_place);

  // What pruning has learned is kept for as long as the parameters that it reads stay the same.
  expr::Program program(const expr::Parameters& parameters) const;

  std::shared_ptr<const expr::Tape> tape;
  std::vector<int>
      sources;  // for each of the tape's inputs: an Input, kFirstSlot + slot, or kFirstCarried + result
  InputSet reads = 0;

 private:
  bool by_place_;
  Cached<expr::Program> pruned_;
};

inline constexpr int kFirstCarried = 1 << 28;

struct Shader {
  // The colour is the first three of `unlit`, plus `per_light` summed over the lights, which may be empty. A
  // volume has its density as a fourth.
  Shader(const expr::Expr& alpha, std::vector<expr::Expr> unlit, std::vector<expr::Expr> per_light,
         bool by_place);

  Stage coverage;
  std::optional<Stage> light;
  Stage surface;  // after `unlit`, gives all that `light` needs and that no light affects
};

}  // namespace shadecast
