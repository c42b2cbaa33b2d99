#include "render/shader.h"

#include <algorithm>
#include <stdexcept>

#include "expr/algebra.h"
#include "expr/cells.h"

namespace shadecast {
namespace {

using expr::Expr;
using expr::Op;

int source_of(const expr::Node& input) { return static_cast<int>(input.value) - kFirstInput; }

// The roots, with each node for which `replacement(row)` gives something replaced.
template <class Replacement>
std::vector<Expr> rewritten(const expr::Listing& listing, Replacement replacement) {
  std::vector<Expr> done, results;
  for (const auto& [node, at] : listing.rows()) {
    if (std::optional<Expr> other = replacement(done.size())) {
      done.push_back(*std::move(other));
    } else {
      done.push_back(arity(node->op) == 0 ? Expr(node)
                                          : make(node->op, done[at[0]], done[at[1]], done[at[2]]));
    }
  }
  for (const uint32_t row : listing.root_rows()) results.push_back(done[row]);
  return results;
}

// Moves whatever is the same for every light to the end of `carried`, and reads it from there.
std::vector<Expr> hoisted(std::vector<Expr> per_light, std::vector<Expr>& carried) {
  const expr::Listing listing(std::move(per_light));
  const auto& rows = listing.rows();
  std::vector<bool> lit, needed(rows.size());
  for (const auto& [node, at] : rows) {
    const bool is_light =
        node->op == Op::kInput && source_of(*node) >= kLightDirection && source_of(*node) <= kLightShadow;
    lit.push_back(is_light || std::any_of(at.begin(), at.begin() + arity(node->op),
                                          [&](uint32_t row) { return lit[row]; }));
  }
  const auto stays = [&](size_t row) {
    const expr::Node& node = *rows[row].node;
    return lit[row] || !node.varying || node.op == Op::kFunction || node.op == Op::kArgument;
  };
  for (const uint32_t row : listing.root_rows()) needed[row] = true;
  for (size_t row = rows.size(); row-- > 0;) {
    if (!needed[row] || !stays(row)) continue;
    for (int i = 0; i < arity(rows[row].node->op); ++i) needed[rows[row].operands[i]] = true;
  }
  return rewritten(listing, [&](size_t row) -> std::optional<Expr> {
    if (!needed[row] || stays(row)) return std::nullopt;
    carried.emplace_back(rows[row].node);
    return Expr::input(kFirstInput + kFirstCarried + static_cast<int>(carried.size()) - 1);
  });
}

}  // namespace

Stage::Stage(std::vector<Expr> results, bool by_place) : by_place_(by_place) {
  const expr::Listing listing(std::move(results));
  for (const auto& row : listing.rows()) {
    if (row.node->op == Op::kInput) sources.push_back(source_of(*row.node));
  }
  for (int axis = 0; axis < 3 && by_place; ++axis) sources.push_back(kObjectPosition + axis);
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  for (const int source : sources) reads |= source < kInputCount ? InputSet{1} << source : 0;
  const auto renumber = [&](size_t row) -> std::optional<Expr> {
    const expr::Node& node = *listing.rows()[row].node;
    if (node.op != Op::kInput) return std::nullopt;
    return Expr::input(
        static_cast<int>(std::ranges::lower_bound(sources, source_of(node)) - sources.begin()));
  };
  tape = std::make_shared<expr::Tape>(rewritten(listing, renumber), static_cast<int>(sources.size()));
}

expr::Program Stage::program(const expr::Parameters& parameters) const {
  static_assert(kObjectPosition == 0, "pruning takes the first three inputs as the point");
  expr::Program fresh(tape, parameters);
  if (!by_place_) return fresh;
  if (const auto kept = pruned_.get(); kept && kept->uniforms == fresh.uniforms) return *kept;
  fresh.cells = expr::Cells::worthwhile(fresh, {});
  pruned_.set(std::make_shared<expr::Program>(fresh));
  return fresh;
}

Shader::Shader(const Expr& alpha, std::vector<Expr> unlit, std::vector<Expr> per_light, bool by_place)
    : coverage({alpha}, by_place),
      light(per_light.empty() ? std::nullopt
                              : std::make_optional<Stage>(hoisted(std::move(per_light), unlit), false)),
      surface(std::move(unlit), by_place) {
  for (const Stage* stage : {&coverage, &surface}) {
    if (std::ranges::any_of(stage->sources,
                            [](int source) { return source >= kLightDirection && source < kFirstSlot; })) {
      throw std::invalid_argument("a material used a value of its lighting function outside that function");
    }
  }
}

}  // namespace shadecast
