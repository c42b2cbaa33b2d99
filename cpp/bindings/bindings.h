// What every binding file shares.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>

#include "base/threads.h"

namespace shadecast::bindings {

namespace py = pybind11;

// Compiles the tapes that have become hot. It needs the GIL.
void compile_due_code();

// Does so when a job ends, unless the job was too small to be kept waiting.
class CompileAfterwards {
 public:
  ~CompileAfterwards() noexcept(false);

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Releases the GIL for its lifetime, and lets Ctrl-C interrupt the native work done meanwhile.
class NativeWork {
  static void raise_pending_signal() {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    compile_due_code();
  }

  CompileAfterwards compile_;
  py::gil_scoped_release released_;
  InterruptScope interruptible_{raise_pending_signal};
};

}  // namespace shadecast::bindings
