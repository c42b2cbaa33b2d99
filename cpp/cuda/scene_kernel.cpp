#include "cuda/scene_kernel.h"

#include "expr/codegen/device_program.h"
#include "render/sheer_casters.h"
#include "scene/sightlines.h"

namespace shadecast::cuda {

Address SceneKernel::locate_scene() const {
  return scene->is_small ? get_arguments() + scene_offset : get(&SceneArguments::scene_data).address;
}

Record<DeviceInstance> SceneKernel::get_instance(int index) const {
  return {{locate_scene() + sizeof(SceneHeader) + index * sizeof(DeviceInstance)}};
}

Record<DeviceInstance> SceneKernel::get_instance(Ints index) const {
  return {{(locate_scene() + sizeof(SceneHeader)).advance(index.handle, sizeof(DeviceInstance))}};
}

Record<DeviceMesh> SceneKernel::get_mesh(Ints instance) const {
  return {{locate_in_scene(get_instance(instance).get(&DeviceInstance::geometry_offset))}};
}

WorldRay SceneKernel::generate_view_ray(Doubles x, Doubles y) {
  const Record<PixelRays> view = get_header().at(&SceneArguments::view);
  const auto evaluate = [&](Record<PixelVector> vector) {
    return vector.get(&PixelVector::at_corner) + vector.get(&PixelVector::per_x) * x +
           vector.get(&PixelVector::per_y) * y;
  };
  const Record<Tolerance> tolerance = get_header().at(&SceneArguments::view_tolerance);
  return {evaluate(view.at(&PixelRays::origin)),
          evaluate(view.at(&PixelRays::direction)),
          view.get(&PixelRays::near),
          view.get(&PixelRays::far),
          get(&SceneArguments::footprint),
          tolerance.get(&Tolerance::per_t),
          tolerance.get(&Tolerance::share_of_feature),
          tolerance.get(&Tolerance::growth)};
}

SceneJobWriter::SceneJobWriter(std::shared_ptr<const DeviceScene> scene, const Casters& casters,
                               std::shared_ptr<const Programs> programs, bool shades, const PixelRays& view,
                               std::optional<double> epsilon)
    : writer_(*scene->memory) {
  kernel_.scene = std::move(scene);
  kernel_.programs = std::move(programs);
  if (const auto* transparent = dynamic_cast<const SheerCasters*>(&casters))
    kernel_.shadow_programs = transparent->get_programs();
  const DeviceScene& device_scene = *kernel_.scene;
  for (const auto& each : {kernel_.programs, kernel_.shadow_programs}) {
    if (each && each->palette != device_scene.palette)
      throw std::logic_error("the programs are of another palette");
  }
  if (&casters.scene() != device_scene.scene.get() ||
      (device_scene.has_transparency && !kernel_.shadow_programs))
    throw std::logic_error("the casters are of another scene");

  Rays prototype;
  Sightlines(*device_scene.scene, view, epsilon).prepare(prototype, 1);
  header.width = view.width;
  header.height = view.height;
  header.view = view;
  header.view_tolerance = prototype.tolerance;
  header.shadow_tolerance = {0, prototype.tolerance.share_of_feature, prototype.tolerance.growth};
  header.footprint = prototype.footprint[0];
  header.max_steps = casters.max_steps();
  header.sample_count = 1;
  writer_.append(header);

  job_.structure = device_scene.structure;
  add_flag(shades);
  add_flag(kernel_.programs != nullptr);
  for (size_t index = 0; index < device_scene.group_uses.size(); ++index) {
    const Shader& shader = *device_scene.palette->groups[index].shader;
    const auto add_stage = [&](const Stage& stage, const expr::Program& program) {
      for (const int source : stage.sources) job_.structure.append(std::to_string(source)).push_back(',');
      return add_program(program);
    };
    GroupSlots& slots = kernel_.groups.emplace_back();
    if (device_scene.group_uses[index].for_alpha && device_scene.has_transparency) {
      slots.shadow_alpha = add_stage(shader.coverage, kernel_.shadow_programs->groups[index].coverage);
      if (kernel_.programs)
        slots.alpha = add_stage(shader.coverage, kernel_.programs->groups[index].coverage);
    }
    if (!shades) continue;
    const Programs::OfGroup& own = kernel_.programs->groups[index];
    slots.surface = add_stage(shader.surface, own.surface);
    if (shader.light && own.light) slots.light = add_stage(*shader.light, *own.light);
    job_.structure.push_back(';');
  }
}

ProgramSlot SceneJobWriter::add_program(const expr::Program& program) {
  const std::string structure = get_device_structure(program, false);
  job_.structure.append(std::to_string(structure.size())).append(":").append(structure);
  return {&program, static_cast<int64_t>(write_device_program(program, writer_, false))};
}

void SceneJobWriter::write_lights(std::span<const Light> lights) {
  std::vector<DeviceLight> records;
  int spiral_size = header.occlusion.samples;
  double ray_count = 1 + header.occlusion.samples;
  for (const Light& light : lights) {
    DeviceLight& record = records.emplace_back(DeviceLight{light, 0, 0});
    kernel_.has_positional_lights |= light.positional;
    if (light.shadows.strength == 0) continue;
    const bool soft = light.shadows.radius > 0;
    kernel_.has_shadows = true;
    kernel_.has_soft_shadows |= soft;
    spiral_size = std::max(spiral_size, soft ? light.shadows.samples : 0);
    ray_count += soft ? light.shadows.samples : 1;
    if (!light.shadow_map) continue;
    kernel_.has_shadow_maps = true;
    record.shadow_map_offset = static_cast<int32_t>(writer_.append(*light.shadow_map));
    record.shadow_map_window = light.shadow_map->filter.get_window_size();
    keep_alive(light.shadow_map);
  }
  header.light_count = static_cast<int32_t>(records.size());
  header.lights_offset = static_cast<int32_t>(writer_.append_array(std::span<const DeviceLight>(records)));
  job_.cost = ray_count * header.sample_count;

  std::vector<Azimuth> azimuths(spiral_size);
  for (int ray = 0; ray < spiral_size; ++ray) azimuths[ray] = compute_spiral_azimuth(ray);
  header.azimuths_offset = static_cast<int32_t>(writer_.append_array(std::span<const Azimuth>(azimuths)));
  header.rotations_offset = static_cast<int32_t>(writer_.bytes.size());
  for (int sample = 0; spiral_size > 0 && sample < header.sample_count; ++sample)
    writer_.append(compute_block_rotations(sample));
}

KernelJob SceneJobWriter::finish(std::span<const Light> lights,
                                 std::function<void(const SceneKernel&, const Pixel&)> emit_pixel) {
  const DeviceScene& scene = *kernel_.scene;
  if (scene.is_small) {
    kernel_.scene_offset = static_cast<int64_t>(writer_.append_array(std::span(*scene.data)));
  } else {
    header.scene_data = scene.memory->get_array(scene.data, *scene.data);
  }
  write_lights(lights);
  header.sample_offsets_offset =
      static_cast<int32_t>(writer_.append_array(std::span<const std::array<double, 2>>(sample_offsets)));
  writer_.overwrite(0, header);
  job_.arguments = std::move(writer_.bytes);
  for (const bool flag : {kernel_.has_shadows, kernel_.has_soft_shadows, kernel_.has_shadow_maps,
                          kernel_.has_positional_lights, job_.fits_constant_memory()})
    add_flag(flag);
  job_.emit_pixel = [kernel = std::move(kernel_), emit = std::move(emit_pixel)](const Pixel& pixel) {
    emit(kernel, pixel);
  };
  return std::move(job_);
}

}  // namespace shadecast::cuda
