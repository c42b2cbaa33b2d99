// A counted loop: one node of the graph, however many steps it takes.
#pragma once

#include "expr/precise.h"
#include "expr/tape.h"

namespace shadecast::expr {

// for (step = 0; step < count && body[0] == 0; ++step) state = body[1...];
//
// In `body`, input 0 is the step and input 1 + i is argument i. The first `outputs` arguments are the state,
// and the others stay as they are. It holds no parameters.
class Loop final : public PreciseFunction {
 public:
  static constexpr int kMostSteps = 1 << 24;  // a float counts no further
  static constexpr int kDeepest = 16;         // loops within loops, each of which takes stack

  Loop(int steps, std::vector<Expr> stop_and_next, int argument_count);

  void run(const Column<float>* in, Column<float>* out, int lanes) const override;
  void run(const Column<double>* in, Column<double>* out, int lanes) const override;
  void run(const DualColumn* in, DualColumn* out, int lanes) const override;
  void run(const IntervalColumn* in, IntervalColumn* out, int lanes) const override;

  bool can_emit(codegen::Target target) const override;
  std::string get_structure() const override;
  size_t get_record_size() const override;
  void write_record(const Owner& owner, codegen::DataWriter& writer) const override;
  EmittedValues emit(const codegen::Address& record, const EmittedValues& in) const override;
  EmittedDuals emit(const codegen::Address& record, const EmittedDuals& in) const override;
  EmittedIntervals emit(const codegen::Address& record, const EmittedIntervals& in) const override;
  // On the host only.
  std::vector<codegen::Value<double>> emit_doubles(const codegen::Address& record,
                                                   const std::vector<codegen::Value<double>>& in) const;

  const Tape& get_tape() const { return *program_.tape; }

  const int count;
  const std::vector<Expr> body;

 private:
  Program program_;
  int depth_ = 1;
  double work_;

  friend double work_of(const Tape& tape);
};

// The most instructions that running a tape can take, with every step of every loop.
double work_of(const Tape& tape);

// The state after a loop whose `stop_and_next` are written in terms of input `first`, the step, and the
// inputs after it, the state. They may use any other expression too. A short loop that never stops early is
// unrolled.
std::vector<Expr> loop(int steps, std::vector<Expr> stop_and_next, int first,
                       const std::vector<Expr>& initial);

}  // namespace shadecast::expr
