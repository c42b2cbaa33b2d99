#include "mesh/bvh/embree_device.h"

#include <exception>
#include <stdexcept>
#include <string>
#include <thread>

#include "base/threads.h"

namespace shadecast::mesh {
namespace {

void throw_if_error(RTCError error) {
  if (error == RTC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (error != RTC_ERROR_NONE) throw std::runtime_error("Embree failed with code " + std::to_string(error));
}

}  // namespace

// Never released, so that it outlives every BVH, even one still held at exit. It is given no thread count,
// which would cap TBB for the whole process; builds run in our arena instead.
RTCDevice get_embree_device() {
  static RTCDevice instance = rtcNewDevice(nullptr);
  if (instance == nullptr) throw std::runtime_error("Embree cannot run on this processor");
  return instance;
}

void check_embree_error() { throw_if_error(rtcGetDeviceError(get_embree_device())); }

void run_embree_build(const std::function<void(RTCProgressMonitorFunction, void*)>& build) {
  struct MonitorState {
    std::thread::id caller = std::this_thread::get_id();
    std::exception_ptr interrupt;
  } monitor_state;
  const auto should_continue = [](void* pointer, double) {
    MonitorState& state = *static_cast<MonitorState*>(pointer);
    if (std::this_thread::get_id() != state.caller) return true;
    try {
      if (!state.interrupt) checkpoint();
    } catch (...) {
      state.interrupt = std::current_exception();
    }
    return !state.interrupt;
  };
  RTCError error = RTC_ERROR_NONE;
  run_in_arena([&] {
    build(should_continue, &monitor_state);
    error = rtcGetDeviceError(get_embree_device());  // errors are kept for each thread
  });
  if (monitor_state.interrupt) std::rethrow_exception(monitor_state.interrupt);
  throw_if_error(error);
}

}  // namespace shadecast::mesh
