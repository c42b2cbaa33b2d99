// The kernels of light/shadow_map_render.h. The launch's one array is the float32 image.
#pragma once

#include "cuda/device_scene.h"
#include "cuda/kernel_job.h"
#include "light/shadow_map_render.h"

namespace shadecast::cuda {

// As cast_depths.
KernelJob prepare_depths(std::shared_ptr<const DeviceScene> scene, const Casters& casters,
                         const PixelRays& view, const DepthSettings& settings);

// As cast_onto_floor.
KernelJob prepare_floor(std::shared_ptr<const DeviceScene> scene, const Casters& casters, const Light& light,
                        const PixelRays& floor);

}  // namespace shadecast::cuda
