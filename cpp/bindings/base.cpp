#include "base/simd.h"
#include "bindings/bindings.h"

namespace shadecast::bindings {

void bind_base(py::module_ module) {
  module.def("set_thread_count", &set_thread_count);
  module.def("thread_count", &thread_count);

  // For tests: every SIMD target that this processor can run, best first, and a way to force one.
  module.def("simd_targets", [] {
    py::dict targets;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets())
      targets[hwy::TargetName(target)] = target;
    return targets;
  });
  module.def("force_simd_target", &hwy::SetSupportedTargetsForTest);
}

}  // namespace shadecast::bindings
