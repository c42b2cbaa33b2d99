// External functions that a graph can call: whatever the basic operations cannot express.
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "expr/graph.h"
#include "expr/registers.h"

namespace shadecast::expr {

namespace codegen {
enum class Target : uint8_t;
template <class T>
struct Value;
struct Dual;
struct Interval;
struct Address;
class DataWriter;
}  // namespace codegen

// Immutable and pure. Each `run` reads `inputs` registers and writes `outputs` others, over padded(count)
// lanes. Any lane may hold any float, NaN and infinities included.
class Function {
 public:
  using Owner = std::shared_ptr<const void>;
  using EmittedValues = std::vector<codegen::Value<float>>;
  using EmittedDuals = std::vector<codegen::Dual>;
  using EmittedIntervals = std::vector<codegen::Interval>;

  Function(int input_count, int output_count) : inputs(input_count), outputs(output_count) {}
  virtual ~Function() = default;

  virtual void run(const Column<float>* in, Column<float>* out, int count) const = 0;
  virtual void run(const DualColumn* in, DualColumn* out, int count) const = 0;
  virtual void run(const IntervalColumn* in, IntervalColumn* out, int count) const = 0;

  // Whether `emit` works on the target. On kSimd it must give the bits that `run` gives.
  virtual bool can_emit(codegen::Target) const { return false; }

  // All that the IR depends on, apart from `inputs` and `outputs`: the kind and its settings, and no address.
  virtual std::string get_structure() const { return {}; }

  // The record holds the numbers and table addresses that the IR reads. Its size is a multiple of
  // DataWriter::kAlignment that depends on the structure alone. `owner` is this function, for TableMemory.
  virtual size_t get_record_size() const { return 0; }
  virtual void write_record(const Owner& /*owner*/, codegen::DataWriter& /*writer*/) const {}

  // `run` as inline IR.
  virtual EmittedValues emit(const codegen::Address& record, const EmittedValues& in) const;
  virtual EmittedDuals emit(const codegen::Address& record, const EmittedDuals& in) const;
  virtual EmittedIntervals emit(const codegen::Address& record, const EmittedIntervals& in) const;

  const int inputs, outputs;  // at least 1 of each
};

// One expression for each output. However many of them are used, the function runs once.
std::vector<Expr> call(std::shared_ptr<const Function> function, std::span<const Expr> arguments);

// What is known of all the outputs of a Lookup.
struct LookupBounds {
  // No output changes by more than this per unit of distance between inputs. It may be infinite.
  float lipschitz;
  // If these are finite, every output is in [low, high] for any input, NaN included.
  float low = -std::numeric_limits<float>::infinity(), high = std::numeric_limits<float>::infinity();
};

// A function that reads stored data, such as a grid, a texture or a mesh, at a point. Its duals and intervals
// follow from its values and partial derivatives.
//
// For inline IR, a subclass overrides can_emit, get_structure and the three functions named "sample" below.
class Lookup : public Function {
 public:
  static constexpr int kMost = 4;  // inputs, and outputs

  Lookup(int input_count, int output_count, const LookupBounds& bounds)
      : Function(input_count, output_count), bounds_(bounds) {}
  Lookup(int input_count, int output_count, double lipschitz)
      : Lookup(input_count, output_count, LookupBounds{static_cast<float>(lipschitz)}) {}

  // If `partials` is not null, partials[o * inputs + i] gets the derivative of output o by input i.
  virtual void sample(const Column<float>* in, Column<float>* out, Column<float>* partials,
                      int count) const = 0;

  // `sample` as inline IR. If `partials` is not null, it is assigned inputs * outputs values.
  virtual EmittedValues emit_sample(const codegen::Address& record, const EmittedValues& in,
                                    EmittedValues* partials) const;
  virtual size_t get_sample_record_size() const { return 0; }  // before alignment
  virtual void write_sample_record(const Owner& /*owner*/, codegen::DataWriter& /*writer*/) const {}

  void run(const Column<float>* in, Column<float>* out, int count) const final {
    sample(in, out, nullptr, count);
  }
  void run(const DualColumn* in, DualColumn* out, int count) const final;
  void run(const IntervalColumn* in, IntervalColumn* out, int count) const override;

  size_t get_record_size() const final;
  void write_record(const Owner& owner, codegen::DataWriter& writer) const final;
  EmittedValues emit(const codegen::Address& record, const EmittedValues& in) const final;
  EmittedDuals emit(const codegen::Address& record, const EmittedDuals& in) const final;
  EmittedIntervals emit(const codegen::Address& record, const EmittedIntervals& in) const override;

 private:
  LookupBounds bounds_;
};

}  // namespace shadecast::expr
