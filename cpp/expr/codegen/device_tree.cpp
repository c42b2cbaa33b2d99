#include "expr/codegen/device_tree.h"

#include "expr/codegen/bytecode_interpreter.h"

namespace shadecast::expr::codegen {

Ints DeviceTree::find_leaf(const Vec3<Floats>& point) const {
  const Record<FlatShells> shells{{shells_}};
  const Vec3<Floats> offset = point - shells.get(&FlatShells::centre),
                     weights = shells.get(&FlatShells::axis_weights);
  const Floats distance =
      Vec3<Floats>{offset.x * weights.x, offset.y * weights.y, offset.z * weights.z}.largest_magnitude();
  const Variable<Ints> node(0);
  const Variable<Floats> radius(shells.get(&FlatShells::radius));
  emit_loop([&] {
    break_if(!((node.get() + 1 < shells.get(&FlatShells::count)) & (radius.get() < distance)));
    node.set(node.get() + 1);
    radius.set(radius.get() * 4.0F);
  });
  emit_loop([&] {
    const Address address = nodes_.advance(node.get().handle, sizeof(FlatNode));
    const std::array corner = load_float4(address + offsetof(FlatNode, corner)),
                     scale = load_float4(address + offsetof(FlatNode, children_per_unit));
    const Ints first_child = get_bits(corner[3]);
    break_if(first_child == 0);
    Ints child = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Ints halvings = (get_bits(scale[3]) >> (8 * axis)) & 0xFF;
      const Floats position =
          at_most(all(kBoxesAtOnce), at_least(all(0), (point[axis] - corner[axis]) * scale[axis]));
      child = (child << halvings) + hn::Min(convert<int32_t>(position), (Ints(1) << halvings) - 1);
    }
    node.set(first_child + child);
  });
  return node.get();
}

DeviceCell DeviceTree::load_cell(Ints node) const {
  const Address address = nodes_.advance(node.handle, sizeof(FlatNode));
  const std::array low = load_float4(address + offsetof(FlatNode, low)),
                   high = load_float4(address + offsetof(FlatNode, high)),
                   code = load_float4(address + offsetof(FlatNode, code_begin)),
                   links = load_float4(address + offsetof(FlatNode, parent));
  return {.low = {low[0], low[1], low[2]},
          .high = {high[0], high[1], high[2]},
          .max_tolerance = low[3],
          .longest_stay = high[3],
          .longest_step = code[2],
          .limit = code[3],
          .code_begin = get_bits(code[0]),
          .code_end = get_bits(code[1]),
          .parent = get_bits(links[0]),
          .is_empty = get_bits(links[1]) != 0};
}

DeviceCell DeviceTree::find_cell(const Vec3<Floats>& point,
                                 const std::function<Mask(const DeviceCell&)>& accepts) const {
  const Variable<Ints> node(find_leaf(point));
  DeviceCell cell;
  emit_loop([&] {
    cell = load_cell(node.get());
    break_if(accepts(cell) | cell.is_whole());
    node.set(cell.parent);
  });
  return cell;
}

}  // namespace shadecast::expr::codegen
