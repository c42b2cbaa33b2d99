#include "base/scratch.h"

#include <utility>

namespace shadecast {
namespace {

constexpr size_t kFewestKept = 128, kMostKept = 1 << 17;  // columns, which are 1 kB each

}  // namespace

Scratch::Block& Scratch::spare() {
  thread_local Block block;
  return block;
}

Scratch::Scratch(size_t columns) {
  if (columns >= kFewestKept && columns <= spare().size) {
    std::swap(block_, spare());
  } else {
    block_ = {std::make_unique_for_overwrite<Column<float>[]>(columns), columns};
  }
}

Scratch::~Scratch() {
  if (block_.size >= kFewestKept && block_.size <= kMostKept && block_.size > spare().size)
    std::swap(block_, spare());
}

}  // namespace shadecast
