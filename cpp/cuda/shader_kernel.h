// A full-screen shader as a kernel.
#pragma once

#include "compute/gather_emitter.h"
#include "cuda/kernel_job.h"
#include "expr/codegen/data_writer.h"
#include "expr/tape.h"

namespace shadecast::cuda {

// A C-contiguous image of the shader's size, on the device.
struct DeviceImage {
  const std::byte* data;
  compute::ElementType type;
  int channel_count;
};

struct ShaderInputs {
  // The program's inputs: the channels of each stream at the pixel, and then the pixel's row (axis 0) or
  // column.
  std::vector<DeviceImage> streams;
  std::vector<int> counter_axes;
  std::vector<DeviceImage> tables;  // by Gather::number
  int width, height;
};

// The launch's one array is a float32 image with a channel for each of the program's results.
KernelJob prepare_shader(const expr::Program& program, const ShaderInputs& inputs,
                         expr::codegen::TableMemory& memory);

}  // namespace shadecast::cuda
