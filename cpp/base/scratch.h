// Working memory that is wanted again for every batch.
#pragma once

#include <memory>

#include "base/batch.h"

namespace shadecast {

// Uninitialised columns. Each thread keeps its largest block for next time, as the allocator would hand that
// back to the system and fault every page in anew.
class Scratch {
 public:
  explicit Scratch(size_t columns);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  Column<float>* data() const { return block_.columns.get(); }

 private:
  struct Block {
    std::unique_ptr<Column<float>[]> columns;
    size_t size = 0;
  };

  static Block& spare();

  Block block_;
};

}  // namespace shadecast
