// The process's Embree device, and running its builders.
#pragma once

#include <functional>

#include "mesh/embree.h"

namespace shadecast::mesh {

RTCDevice get_embree_device();

// Throws this thread's pending Embree error, if there is one.
void check_embree_error();

// Runs build(monitor, state) in our arena. It hands both to Embree, so that Ctrl-C interrupts the build.
void run_embree_build(const std::function<void(RTCProgressMonitorFunction, void*)>& build);

}  // namespace shadecast::mesh
