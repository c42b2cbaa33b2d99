#include "render/tile_kernel.h"

#include "expr/codegen/ir_control_flow.h"
#include "expr/interpreter.h"
#include "sdf/field.h"

namespace shadecast {
namespace {

// Where the kernel writes one output: in the image, or in a buffer if the tile crosses the image's edge.
template <class T, int kChannels>
class TileOutput {
 public:
  TileOutput(T* image, const Region& region, int image_width, bool buffered)
      : first_pixel_(image == nullptr ? nullptr
                                      : image + (int64_t{region.y} * image_width + region.x) * kChannels),
        buffered_(buffered && image != nullptr) {}

  T* get_address() { return buffered_ ? buffer_.data() : first_pixel_; }

  void flush(const Region& region, int64_t image_width) const {
    for (int64_t row = 0; buffered_ && row < region.height; ++row) {
      std::copy_n(&buffer_[row * kTileSide * kChannels], region.width * kChannels,
                  first_pixel_ + row * image_width * kChannels);
    }
  }

 private:
  T* first_pixel_;
  bool buffered_;
  std::array<T, size_t{kBatch} * kChannels> buffer_;
};

// Overwrites the blocks that hold a failed vector. Those are rare: most have a ray that is tangent to the
// surface.
bool retrace_failed_blocks(const Object& object, const Sighting& sighting, const PixelRays& camera,
                           const Rays& rays, const Region& region, const TileKernelArguments& arguments) {
  std::array<double, kBlocksPerTile> skips{};
  skips.fill(kInfinity);
  for (int lane = 0, vector = 0; lane < kBatch; lane += expr::vector_unit().lanes, ++vector) {
    const int block = lane / kPixelsPerBlock;
    if ((arguments.failed_vectors >> vector & 1) != 0) skips[block] = sighting.block_skips[block];
  }
  const TraceOptions options{.max_steps = arguments.max_steps};
  Hits hits;
  hits.reset(kBatch, options);
  if (!trace_tile(object, {sighting.object, skips.data()}, camera, region.x + 0.5, region.y + 0.5, rays,
                  options, hits))
    return false;
  for (int i = 0; i < kBatch; ++i) {
    if (skips[i / kPixelsPerBlock] == kInfinity) continue;
    const int64_t pixel = static_cast<int64_t>(kPixelCorners.y[i]) * arguments.row_pixels +
                          static_cast<int64_t>(kPixelCorners.x[i]);
    if (arguments.depth != nullptr) arguments.depth[pixel] = static_cast<float>(hits.t[i]);
    if (arguments.object_ids != nullptr) arguments.object_ids[pixel] = hits.object[i] < 0 ? -1 : object.id;
    for (int axis = 0; arguments.normal != nullptr && axis < 3; ++axis)
      arguments.normal[3 * pixel + axis] = hits.normal[axis][i];
  }
  return true;
}

}  // namespace

bool has_only_tile_kernel_outputs(const Images& images) {
  return images.color == nullptr && images.distance == nullptr && images.position == nullptr &&
         !images.wants_details();
}

bool run_tile_kernel(const Object& object, const Sighting& sighting, const PixelRays& camera,
                     const Rays& rays, int max_steps, const Region& region, const Images& images) {
  if (!object.marched()) return false;
  const sdf::MarchedField field = static_cast<const sdf::Field&>(object.geometry()).marched_field();
  if (field.kernels == nullptr) return false;
  const auto* kernel = field.kernels->find_kernel(field, sdf::KernelKind::kTile, kBatch, emit_tile_kernel);
  TileRays tile;
  if (kernel == nullptr ||
      !prepare_tile_rays(object.space(), sighting, camera, region.x + 0.5, region.y + 0.5, rays, tile))
    return false;

  const bool buffered = region.width < kTileSide || region.height < kTileSide;
  TileOutput<float, 1> depth(images.depth, region, camera.width, buffered);
  TileOutput<float, 3> normal(images.normal, region, camera.width, buffered);
  TileOutput<int32_t, 1> object_ids(images.object_id, region, camera.width, buffered);
  TileKernelArguments arguments{field.kernels->get_data(),
                                &object.space(),
                                &tile,
                                depth.get_address(),
                                normal.get_address(),
                                object_ids.get_address(),
                                buffered ? kTileSide : camera.width,
                                object.id,
                                max_steps,
                                0};
  const bool finished = kernel->get_function<int32_t (*)(TileKernelArguments*)>(0)(&arguments) != 0;
  expr::codegen::rethrow_interrupt();
  if (!finished && !retrace_failed_blocks(object, sighting, camera, rays, region, arguments)) return false;
  depth.flush(region, camera.width);
  normal.flush(region, camera.width);
  object_ids.flush(region, camera.width);
  return true;
}

}  // namespace shadecast
