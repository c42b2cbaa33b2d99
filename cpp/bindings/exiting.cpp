// Once the interpreter is exiting, Python before 3.14 ends a daemon thread that asks for the GIL by unwinding
// its stack. That aborts the process in a destructor or under TBB, so the thread sleeps instead, as it does
// from 3.14 on. The linker sends every such request here, pybind11's own among them; see CMakeLists.txt.
#if defined(__linux__)

#include <Python.h>
#include <unistd.h>

namespace {

template <class Result, class... Arguments>
Result or_sleep(Result (*take_gil)(Arguments...), Arguments... arguments) {
  try {
    return take_gil(arguments...);
  } catch (...) {
    for (;;) pause();
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {
void __real_PyEval_RestoreThread(PyThreadState* state);
void __real_PyEval_AcquireThread(PyThreadState* state);
void __wrap_PyEval_RestoreThread(PyThreadState* state) { or_sleep(__real_PyEval_RestoreThread, state); }
void __wrap_PyEval_AcquireThread(PyThreadState* state) { or_sleep(__real_PyEval_AcquireThread, state); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
