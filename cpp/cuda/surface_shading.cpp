#include "cuda/surface_shading.h"

namespace shadecast::cuda {
namespace {

// A point on the terminator of a smooth mesh takes its shadow from the smooth surface. The others stay where
// they are, so that contact shadows do.
SurfacePoint smooth_terminator(const SceneKernel& kernel, const WorldHit& hit, const SurfacePoint& surface,
                               const Vec3<Floats>& shading_normal, Ints light) {
  if (!kernel.scene->has_meshes || !kernel.has_shadows) return surface;
  const Floats strength = get_light(light).at(&LightParameters::shadows).get(&Shadows::strength);
  const Mask needed =
      (hit.primitive >= 0) & (strength != 0.0F) &
      is_at_terminator(compute_light_offset(kernel, light, surface.position), surface.normal, shading_normal);
  return compute_if_any(needed, surface, [&] {
    SurfacePoint smooth = surface;
    smooth.position = surface.position + compute_world_terminator_offset(kernel, hit, surface.normal);
    smooth.normal = shading_normal;
    return smooth;
  });
}

Vec3<Floats> shade_group(const SceneKernel& kernel, const MaterialRecord& material, int group,
                         const ShadingPoint& point, const SurfacePoint& surface, Floats ambient_visibility) {
  const Shader& shader = *kernel.scene->palette->groups[group].shader;
  const GroupSlots& slots = kernel.groups[group];
  const InputSet light_inputs = shader.light ? inputs_from(kNormal, kLastNormal) : 0;
  InputValues inputs = compute_inputs(kernel, point, shader.surface.reads | light_inputs, ambient_visibility);
  const std::vector<Floats> results = material.run_stage(shader.surface, slots.surface, inputs);
  const Variable<Vec3<Floats>> color({results.at(0), results.at(1), results.at(2)});
  if (!shader.light) return color.get();
  const Stage& light_stage = *shader.light;
  emit_for(0, SceneKernel::get(&SceneArguments::light_count), [&](Ints light) {
    const IncidentLight incident = illuminate(
        kernel, light, smooth_terminator(kernel, point.hit, surface, get_vec3(inputs, kNormal), light));
    emit_if(incident.is_lit, [&] {
      for (int axis = 0; axis < 3; ++axis) {
        inputs[kLightDirection + axis] = incident.direction[axis];
        inputs[kLightColor + axis] = incident.color[axis];
      }
      inputs[kLightShadow] = incident.visibility;
      const std::vector<Floats> reflected = material.run_stage(light_stage, slots.light, inputs, results);
      color.set(color.get() + Vec3<Floats>{reflected.at(0), reflected.at(1), reflected.at(2)});
    });
  });
  return color.get();
}

}  // namespace

SurfacePoint make_surface_point(const WorldRay& ray, const WorldHit& hit, Ints layers, Ints rotation) {
  const Vec3<Floats> normal = hit.normal * compute_side(ray.direction, hit.normal);
  return {offset_hit_position(ray.origin + ray.direction * hit.t, normal, hit.error), normal,
          convert<float>(convert<double>(ray.footprint) + hit.t * ray.tolerance_per_t), layers, rotation};
}

ShadedSurface shade_surface(const SceneKernel& kernel, const ShadingPoint& point, Ints rotation,
                            bool occluded_lighting) {
  struct Arguments {
    ShadingPoint point;
    Ints rotation;
  };
  const auto shade = [&](const Arguments& given) {
    const WorldHit& hit = given.point.hit;
    const SurfacePoint surface = make_surface_point(
        given.point.ray, hit, kernel.get_instance(hit.object).get(&DeviceInstance::layers), given.rotation);
    const Floats ambient_visibility = occluded_lighting ? compute_ambient_visibility(kernel, surface) : 1.0F;
    const MaterialRecord material(kernel, hit);
    const Variable<Vec3<Floats>> color(make_zero<Vec3<Floats>>());
    const Mask is_drawn = material.has_role(Role::kSurface);
    emit_if(is_drawn, [&] {
      material.switch_group(&GroupUse::as_surface, [&](int group) {
        color.set(shade_group(kernel, material, group, given.point, surface, ambient_visibility));
      });
    });
    return ShadedSurface{color.get(), is_drawn, ambient_visibility};
  };
  return call_function("shade_surface", !kernel.scene->has_transparency, Arguments{point, rotation}, shade);
}

}  // namespace shadecast::cuda
