// Looks up the cell around a point in a flattened pruning tree, on the scalar targets.
#pragma once

#include "expr/codegen/tape_emitter.h"

namespace shadecast::expr::codegen {

// The second part of a FlatNode: code, and the box of inputs for which it holds.
struct DeviceCell {
  Vec3<Floats> low, high;
  Floats max_tolerance, longest_stay, longest_step, limit;
  Ints code_begin, code_end, parent;
  Mask is_empty;

  Mask is_whole() const { return parent < 0; }
};

class DeviceTree {
 public:
  // `shells` holds a FlatShells, and `nodes` the array of FlatNode.
  DeviceTree(const Address& shells, const Address& nodes) : shells_(shells), nodes_(nodes) {}

  // The smallest cell around `point` that `accepts` passes, or else one with the whole tape. The last call of
  // `accepts` is for the cell that is returned.
  DeviceCell find_cell(const Vec3<Floats>& point,
                       const std::function<Mask(const DeviceCell&)>& accepts) const;

 private:
  Ints find_leaf(const Vec3<Floats>& point) const;
  DeviceCell load_cell(Ints node) const;

  Address shells_, nodes_;
};

}  // namespace shadecast::expr::codegen
