// A grid lookup as inline IR.
#include "expr/codegen/tape_emitter.h"
#include "sdf/shapes/grid.h"

namespace shadecast::sdf {
namespace {

using namespace expr::codegen;

#include "sdf/shapes/grid-inl.h"

}  // namespace

void Grid::write_sample_record(const Owner& owner, DataWriter& writer) const {
  GridLayout layout = get_layout();
  layout.values = writer.memory.get_array(owner, samples_.values);
  writer.append(layout);
}

Grid::EmittedValues Grid::emit_sample(const Address& record, const EmittedValues& in,
                                      EmittedValues* partials) const {
  const auto [value, gradient] = interpolate_grid({{record}}, {in[0], in[1], in[2]});
  if (partials != nullptr) *partials = {gradient.x, gradient.y, gradient.z};
  return {value};
}

}  // namespace shadecast::sdf
