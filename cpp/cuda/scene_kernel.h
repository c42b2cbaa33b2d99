// What the kernels that trace a scene have in common: their arguments, and where those are.
#pragma once

#include "cuda/device_scene.h"
#include "cuda/pixel.h"
#include "light/shadow_map_lookup.h"
#include "light/shadow_map_render.h"
#include "scene/ray_transform_emitter.h"

namespace shadecast::cuda {

struct DeviceLight {
  LightParameters parameters;
  int32_t shadow_map_offset;  // or 0
  int32_t shadow_map_window;
};

// Offsets count bytes from the start of the arguments.
struct SceneArguments : ImageArguments {
  const std::byte* scene_data;  // unless it is small
  PixelRays view;
  Tolerance view_tolerance, shadow_tolerance;
  float footprint;
  int32_t max_steps;
  int32_t light_count, lights_offset;
  int32_t azimuths_offset;   // of each ray of a spiral
  int32_t rotations_offset;  // for each sample, of each pixel of a block
  AmbientOcclusion occlusion;
  float min_occlusion_cosine;

  // Frames only.
  int32_t sample_count, pass_count, sample_offsets_offset;
  std::array<float, 4> background;

  // Depth passes only.
  uint32_t caster_layers;
  CasterBias bias;
};

struct ProgramSlot {
  const expr::Program* program = nullptr;
  int64_t offset = 0;
};

struct GroupSlots {
  ProgramSlot surface, light, alpha, shadow_alpha;
};

// All that such a kernel's code depends on.
struct SceneKernel {
  std::shared_ptr<const DeviceScene> scene;
  std::shared_ptr<const Programs> programs, shadow_programs;  // either may be null
  std::vector<GroupSlots> groups;
  int64_t scene_offset = 0;
  bool has_shadows = false, has_soft_shadows = false, has_shadow_maps = false, has_positional_lights = false;

  static Record<SceneArguments> get_header() { return {{get_arguments()}}; }
  template <class Member, class Owner>
  static auto get(Member Owner::* member) {
    return get_header().get(member);
  }

  // Element `index` of the array of the arguments that is at `offset`.
  template <class T>
  static Record<T> get_element(int32_t SceneArguments::* offset, Ints index) {
    return {{get_arguments().advance(get(offset).handle, 1).advance(index.handle, sizeof(T))}};
  }

  Address locate_scene() const;
  Address locate_in_scene(Ints offset) const { return locate_scene().advance(offset.handle, 1); }
  Record<SceneHeader> get_scene_header() const { return {{locate_scene()}}; }
  Record<DeviceInstance> get_instance(int index) const;
  Record<DeviceInstance> get_instance(Ints index) const;
  Record<DeviceMesh> get_mesh(Ints instance) const;

  // Through a position in the image, in pixels from its top left corner.
  static WorldRay generate_view_ray(Doubles x, Doubles y);
};

// Collects the arguments and the structure of such a kernel.
class SceneJobWriter {
 public:
  // `programs` shade what the camera sees, and may be null.
  SceneJobWriter(std::shared_ptr<const DeviceScene> scene, const Casters& casters,
                 std::shared_ptr<const Programs> programs, bool shades, const PixelRays& view,
                 std::optional<double> epsilon);

  // Programs must be added before finish(), which appends what has no fixed size.
  ProgramSlot add_program(const expr::Program& program);
  void add_flag(bool flag) { job_.structure.push_back(flag ? '1' : '0'); }
  void keep_alive(std::shared_ptr<const void> owner) { job_.owners.push_back(std::move(owner)); }

  KernelJob finish(std::span<const Light> lights,
                   std::function<void(const SceneKernel&, const Pixel&)> emit_pixel);

  SceneArguments header{};
  std::vector<std::array<double, 2>> sample_offsets;

 private:
  void write_lights(std::span<const Light> lights);

  SceneKernel kernel_;
  DataWriter writer_;
  KernelJob job_;
};

}  // namespace shadecast::cuda
