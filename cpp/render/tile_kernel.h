// One compiled kernel from ray generation to the stored pixel, for the geometric outputs of a tile that sees
// one field and nothing else.
#pragma once

#include "render/render.h"
#include "scene/tile_rays.h"
#include "sdf/march/field_kernels.h"

namespace shadecast {

struct TileKernelArguments {
  const std::byte* field_data;
  const LocalSpace* space;
  const TileRays* rays;
  // At the tile's first pixel, or null. The kernel writes all kTileSide rows and columns.
  float *depth, *normal;
  int32_t* object_ids;
  int64_t row_pixels;
  int32_t object_id, max_steps;
  uint64_t
      failed_vectors;  // set by the kernel: a bit for each vector that the ahead-of-time code must repeat
};

// Function 0 takes the arguments, and returns 0 if a vector failed.
expr::codegen::KernelSource emit_tile_kernel(const sdf::MarchedField& field, sdf::KernelKind kind);

// Whether the kernel has all the outputs that `images` asks for.
bool has_only_tile_kernel_outputs(const Images& images);

// Writes every pixel of `region`, with the bits that the ahead-of-time code gives. Returns false if that code
// must do so instead, such as while the kernel is not compiled. `rays` are as Sightlines::prepare leaves
// them.
bool run_tile_kernel(const Object& object, const Sighting& sighting, const PixelRays& camera,
                     const Rays& rays, int max_steps, const Region& region, const Images& images);

}  // namespace shadecast
