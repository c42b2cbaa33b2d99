// How the scalar targets find the arrays that a Gather reads.
#pragma once

#include <optional>

#include "compute/gather.h"
#include "expr/codegen/ir_memory.h"

namespace shadecast::compute {

enum class ElementType : int32_t { kFloat32, kFloat64, kInt32, kBool };

// A C-contiguous array that is not empty. Its last axis, which `sizes` leaves out, has the Gather's channels.
struct GatherTable {
  const void* data;
  ElementType element_type;
  std::array<int32_t, Gather::kMostAxes> sizes;
};

// While one exists, each Gather that is emitted on this thread reads element Gather::number of the array of
// GatherTable at `tables`. The caller checks that the array has that Gather's axes and channels.
class GatherTableScope {
 public:
  explicit GatherTableScope(const expr::codegen::Address& tables);
  ~GatherTableScope();
  GatherTableScope(const GatherTableScope&) = delete;
  GatherTableScope& operator=(const GatherTableScope&) = delete;

 private:
  std::optional<expr::codegen::Address> outer_;
};

}  // namespace shadecast::compute
