// Variables, branches, loops and calls in emitted code. A value must not be read outside the branch or the
// loop that computed it, unless its computation dominates the read: pass it out through a Variable.
#pragma once

#include "expr/codegen/ir_builder.h"

namespace shadecast::expr::codegen {

// Stack slots for the members of an aggregate, each an array if `count` is above 1.
class StackSlots {
 public:
  StackSlots(IrBuilder::Handles prototype, bool varying, int count);

  IrBuilder::Handles load(const Ints* index) const;
  void store(const IrBuilder::Handles& values, const Ints* index) const;

 private:
  std::string get_address(size_t member, const Ints* index) const;

  IrBuilder::Handles types_;
  std::vector<std::string> names_;
};

// A mutable value or aggregate. One that is not `varying` takes scalars only.
template <class Aggregate>
class Variable {
 public:
  explicit Variable(const Aggregate& initial, bool varying = true) : slots_(flatten(initial), varying, 1) {
    set(initial);
  }

  Aggregate get() const { return unflatten<Aggregate>(slots_.load(nullptr)); }
  void set(const Aggregate& value) const { slots_.store(flatten(value), nullptr); }
  void set_where(Mask mask, const Aggregate& value) const { set(choose(mask, value, get())); }

 private:
  StackSlots slots_;
};

// Uninitialised stack memory, at scalar indices.
template <class Aggregate>
class LocalArray {
 public:
  explicit LocalArray(int count) : slots_(flatten(Aggregate{}), true, count) {}

  Aggregate get(Ints index) const { return unflatten<Aggregate>(slots_.load(&index)); }
  void set(Ints index, const Aggregate& value) const { slots_.store(flatten(value), &index); }

 private:
  StackSlots slots_;
};

using Body = std::function<void()>;

// Runs `body` if any lane of `condition` is set, and `otherwise` if none is. Lanes are not masked.
void emit_if(Mask condition, const Body& body, const Body& otherwise = {});

// Runs body(i) for the scalar `selector` equal to cases[i]. It must equal one of them.
void emit_switch(Ints selector, std::span<const int> cases, const std::function<void(size_t)>& body);

// Repeats `body` until it leaves by break_if(), which tests whether any lane is set.
void emit_loop(const Body& body);
void break_if(Mask condition);

// Runs body(i) for scalar i from `begin` up to `end`.
void emit_for(Ints begin, Ints end, const std::function<void(Ints)>& body);

// compute() if any lane of `mask` is set, and else `fallback`. Lanes are not masked.
template <class Aggregate, class Compute>
Aggregate compute_if_any(Mask mask, const Aggregate& fallback, const Compute& compute) {
  const Variable<Aggregate> result(fallback);
  emit_if(mask, [&] { result.set(compute()); });
  return result.get();
}

// body(arguments), as a function that is emitted once for each `name`. See IrBuilder::call_function.
template <class Arguments, class Compute>
auto call_function(const std::string& name, bool inlined, const Arguments& arguments, const Compute& body) {
  using Result = decltype(body(arguments));
  return unflatten<Result>(get_builder().call_function(
      name, inlined, flatten(arguments),
      [&](const IrBuilder::Handles& parameters) { return flatten(body(unflatten<Arguments>(parameters))); }));
}

// Whether the work has been interrupted, as a scalar. A loop that can run long tests it now and then, and
// leaves. On the host it costs a call of checkpoint().
Mask is_cancelled();

// Emitted code cannot unwind. After running any on the host, this throws what is_cancelled() has caught.
void rethrow_interrupt();

}  // namespace shadecast::expr::codegen
