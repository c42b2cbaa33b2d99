// Inline IR for the base classes of external functions, and for screen derivatives.
#include <stdexcept>

#include "expr/codegen/tape_emitter.h"
#include "expr/passes/autodiff.h"
#include "expr/passes/function_tangent.h"

namespace shadecast::expr {
namespace codegen {
namespace {

#include "expr/ops/lookups-inl.h"

constexpr size_t kBoundsSize = DataWriter::align(sizeof(LookupBounds));

[[noreturn]] void throw_unsupported() {
  throw std::invalid_argument("the formula calls a function that cannot be compiled for this device");
}

}  // namespace
}  // namespace codegen

using namespace codegen;

Function::EmittedValues Function::emit(const Address&, const EmittedValues&) const { throw_unsupported(); }
Function::EmittedDuals Function::emit(const Address&, const EmittedDuals&) const { throw_unsupported(); }
Function::EmittedIntervals Function::emit(const Address&, const EmittedIntervals&) const {
  throw_unsupported();
}

Function::EmittedValues Lookup::emit_sample(const Address&, const EmittedValues&, EmittedValues*) const {
  throw_unsupported();
}

size_t Lookup::get_record_size() const { return kBoundsSize + DataWriter::align(get_sample_record_size()); }

void Lookup::write_record(const Owner& owner, DataWriter& writer) const {
  writer.append(bounds_);
  write_sample_record(owner, writer);
}

Function::EmittedValues Lookup::emit(const Address& record, const EmittedValues& in) const {
  return emit_sample(record + kBoundsSize, in, nullptr);
}

Function::EmittedDuals Lookup::emit(const Address& record, const EmittedDuals& in) const {
  EmittedValues point, partials;
  for (const Dual& input : in) point.push_back(input.value);
  EmittedDuals results;
  for (const Floats value : emit_sample(record + kBoundsSize, point, &partials))
    results.push_back(compute_lookup_dual(value, &partials.at(results.size() * inputs), in.data(), inputs));
  return results;
}

Function::EmittedIntervals Lookup::emit(const Address& record, const EmittedIntervals& in) const {
  EmittedValues midpoint;
  for (const Interval& input : in) midpoint.push_back(compute_midpoint(input));
  EmittedIntervals results;
  for (const Floats value : emit(record, midpoint))
    results.push_back(compute_lookup_interval({{record}}, value, in.data(), inputs));
  return results;
}

Function::EmittedValues FunctionTangent::emit(const Address& record, const EmittedValues& in) const {
  EmittedDuals arguments;
  for (size_t i = 0; i < in.size(); i += 3) arguments.push_back({in[i], {in[i + 1], in[i + 2], 0.0F}});
  EmittedValues derivatives;
  for (const Dual& result : function->emit(record, arguments))
    derivatives.insert(derivatives.end(), {result.gradient.x, result.gradient.y});
  return derivatives;
}

Function::EmittedValues ScreenDerivative::emit(const Address&, const EmittedValues&) const {
  return {make_zero<Floats>()};
}
Function::EmittedDuals ScreenDerivative::emit(const Address&, const EmittedDuals&) const {
  return {make_zero<Dual>()};
}
Function::EmittedIntervals ScreenDerivative::emit(const Address&, const EmittedIntervals&) const {
  return {make_zero<Interval>()};
}

}  // namespace shadecast::expr
