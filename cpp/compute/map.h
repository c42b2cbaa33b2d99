// Running a tape over every element of some arrays, in one pass.
#pragma once

#include <memory>
#include <vector>

#include "compute/gather.h"
#include "expr/tape.h"

namespace shadecast::compute {

// An array that fills, or is filled from, the next `components` inputs or outputs of the tape.
struct Stream {
  Rows rows;
  int components;
};

// An input that counts: element e gets e / every % period.
struct Counter {
  int64_t every, period;
};

struct Mapping {
  std::vector<Stream> inputs;
  std::vector<Counter> counters;  // the tape's last inputs
  std::vector<Table> tables;
  std::vector<Stream> outputs;
  int64_t count;
  bool precise;  // in double, not float
};

void map(const std::shared_ptr<const expr::Tape>& tape, const expr::Parameters& parameters,
         const Mapping& mapping);

}  // namespace shadecast::compute
