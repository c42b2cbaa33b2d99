// A whole frame as one kernel, from the camera's rays to the stored pixels.
#pragma once

#include "cuda/device_scene.h"
#include "cuda/kernel_job.h"
#include "render/render.h"

namespace shadecast::cuda {

// The launch's arrays are the images that `outputs` names, in that order.
KernelJob prepare_frame(std::shared_ptr<const DeviceScene> scene, const Look& look, const PixelRays& camera,
                        const RenderSettings& settings, const std::vector<std::string>& outputs);

}  // namespace shadecast::cuda
