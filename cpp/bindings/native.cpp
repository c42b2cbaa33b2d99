// Lends the core llvmlite as its compiler.
#include <pybind11/stl.h>

#include <mutex>

#include "bindings/bindings.h"
#include "expr/codegen/jit_cache.h"

namespace shadecast::bindings {
namespace {

using namespace expr::codegen;

// Code may fall out of use on any thread, but only one that holds the GIL can free it.
struct Retired {
  std::mutex mutex;
  std::vector<py::object> engines;
};

Retired& retired() {
  static auto* const instance = new Retired;  // outlives the interpreter
  return *instance;
}

void retire(void* engine) {
  const std::scoped_lock lock(retired().mutex);
  retired().engines.push_back(py::reinterpret_steal<py::object>(static_cast<PyObject*>(engine)));
}

void free_retired() {
  std::vector<py::object> engines;
  const std::scoped_lock lock(retired().mutex);
  engines.swap(retired().engines);
}

MachineCode compile(const KernelSource& source) {
  free_retired();
  auto [engine, addresses] =
      py::module_::import("shadecast._compute.jit")
          .attr("compile_hot_kernel")(source.ir, source.function_names, source.needs_passes)
          .cast<std::pair<py::object, std::vector<uintptr_t>>>();
  return {std::move(addresses), std::shared_ptr<void>(engine.release().ptr(), retire)};
}

}  // namespace

void compile_due_code() {
  if (JitKernel::is_any_due()) JitKernel::compile_due(compile);
}

// NOLINTNEXTLINE(bugprone-unsafe-to-allow-exceptions): Ctrl-C must get out, and never does during unwinding
CompileAfterwards::~CompileAfterwards() noexcept(false) {
  if (!JitKernel::is_any_due() || std::uncaught_exceptions() > 0) return;
  const bool small_job = std::chrono::steady_clock::now() - start_ < std::chrono::milliseconds(1);
  if (!small_job || JitKernel::policy == JitPolicy::kAlways) compile_due_code();
}

void bind_native(py::module_ module) {
  module.def("compile_due", &compile_due_code);
  module.def("set_policy", [](const std::string& name) {
    using enum JitPolicy;
    JitKernel::policy = name == "always" ? kAlways : name == "never" ? kNever : kByCost;
  });
}

}  // namespace shadecast::bindings
