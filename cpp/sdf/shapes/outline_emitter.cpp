// Searching a segment tree for one point, on the scalar targets.
#include "expr/codegen/tape_emitter.h"
#include "sdf/shapes/outline.h"

namespace shadecast::sdf {
namespace {

using namespace expr::codegen;

#include "sdf/shapes/outline-inl.h"

template <class T>
Record<T> get_element(const Address& array, Ints index) {
  return {{array.advance(index.handle, sizeof(T))}};
}

// Calls visit_line for each line under every branch that `accepts` passes, those on the side of (x, y) first.
void emit_traversal(const Record<SegmentTreeView>& tree, Floats x, Floats y,
                    const std::function<Mask(const Record<Branch>&)>& accepts,
                    const std::function<void(const Record<Line>&, Ints)>& visit_line,
                    const Body& finish_leaf) {
  const Address branches = tree.get(&SegmentTreeView::branches).address,
                lines = tree.get(&SegmentTreeView::lines).address;
  const LocalArray<Ints> stack(SegmentTree::kStackSize);
  const Variable<Ints> depth(0), current(0);
  emit_loop([&] {
    const Ints index = current.get();
    const Record<Branch> branch = get_element<Branch>(branches, index);
    const Ints upper = branch.get(&Branch::upper);
    const Mask accepted = accepts(branch);
    const auto descend = [&] {
      const Mask lower_first = choose(branch.get(&Branch::axis) == 0, x, y) < branch.get(&Branch::split);
      stack.set(depth.get(), choose(lower_first, upper, index + 1));
      depth.set(depth.get() + 1);
      current.set(choose(lower_first, index + 1, upper));
    };
    emit_if(accepted & (upper != 0), descend, [&] {
      emit_if(accepted, [&] {
        emit_for(branch.get(&Branch::begin), branch.get(&Branch::end),
                 [&](Ints i) { visit_line(get_element<Line>(lines, i), i); });
        finish_leaf();
      });
      break_if(depth.get() == 0);
      depth.set(depth.get() - 1);
      current.set(stack.get(depth.get()));
    });
  });
}

struct OutlineQuery {
  Pointer tree;
  Floats x, y;
};

struct OutlineResult {
  Floats distance, line_index;
};

OutlineResult emit_search(const OutlineQuery& query) {
  const Record<SegmentTreeView> tree{{{query.tree}}};
  const Floats x = query.x, y = query.y;
  const Variable<NearestLines> nearest(start_search(tree, x, y));
  emit_traversal(
      tree, x, y,
      [&](const Record<Branch>& branch) { return is_within_radius(branch, x, y, nearest.get().radius); },
      [&](const Record<Line>& line, Ints index) {
        NearestLines state = nearest.get();
        add_line(line, convert<float>(index), x, y, state);
        nearest.set(state);
      },
      [&] {
        NearestLines state = nearest.get();
        shrink_radius(tree, state);
        nearest.set(state);
      });
  const auto has_odd_crossings = [&](Mask) {
    const Variable<Mask> odd(false);
    emit_traversal(
        tree, x, y, [&](const Record<Branch>& branch) { return may_cross_branch(branch, x, y); },
        [&](const Record<Line>& line, Ints) { odd.set(odd.get() ^ crosses_line(line, x, y)); }, [] {});
    return odd.get();
  };
  return {compute_signed_distance(tree, x, y, nearest.get(), has_odd_crossings), nearest.get().index};
}

}  // namespace

bool Outline::can_emit(Target target) const { return target != Target::kSimd; }

void Outline::write_sample_record(const Owner& owner, DataWriter& writer) const {
  SegmentTreeView view = tree_.get_view();
  view.lines = reinterpret_cast<const float*>(writer.memory.get_array(owner, tree_.lines));
  view.branches = writer.memory.get_array(owner, tree_.branches);
  view.hints = writer.memory.get_array(owner, tree_.hints);
  writer.append(view);
}

Outline::EmittedValues Outline::emit_sample(const Address& record, const EmittedValues& in,
                                            EmittedValues* partials) const {
  const Pointer tree = record.get_pointer();
  const OutlineResult result =
      call_function(tree.handle.type == Type::kPointer ? "search_outline" : "search_constant_outline", false,
                    OutlineQuery{tree, in[0], in[1]}, emit_search);
  if (partials != nullptr) {
    const OutlineGradient gradient =
        compute_outline_gradient({{record}}, in[0], in[1], result.line_index, result.distance);
    *partials = {gradient.x, gradient.y};
  }
  return {result.distance};
}

}  // namespace shadecast::sdf
