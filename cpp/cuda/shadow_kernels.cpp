#include "cuda/shadow_kernels.h"

#include "cuda/lighting.h"
#include "cuda/shadow_rays.h"

namespace shadecast::cuda {
namespace {

#include "light/caster_bias-inl.h"

WorldRay generate_centre_ray(const Pixel& pixel) {
  return SceneKernel::generate_view_ray(convert<double>(pixel.column) + 0.5,
                                        convert<double>(pixel.row) + 0.5);
}

Doubles trace_biased_depth(const SceneKernel& kernel, const WorldRay& ray, Ints layers) {
  const Record<CasterBias> bias = SceneKernel::get_header().at(&SceneArguments::bias);
  const Variable<WorldHit> hit(make_world_miss());
  const Variable<Vec3<Doubles>> shift(make_zero<Vec3<Doubles>>());
  const auto orient = [&] { return orient_caster(ray.direction, convert<double>(hit.get().normal)); };
  emit_for(0, 2, [&](Ints attempt) {  // a loop, so that the traversal is emitted once
    WorldRay shifted = ray;
    shifted.origin = ray.origin + shift.get();
    hit.set(trace_casters(kernel, shifted, layers));
    break_if((attempt == 1) | (hit.get().object < 0) | !(bias.get(&CasterBias::normal) > 0.0));
    shift.set(compute_bias_shift(bias, orient()));
  });
  return compute_biased_depth(bias, SceneKernel::get_header().at(&SceneArguments::view), orient(),
                              shift.get(), hit.get().t);
}

}  // namespace

KernelJob prepare_depths(std::shared_ptr<const DeviceScene> scene, const Casters& casters,
                         const PixelRays& view, const DepthSettings& settings) {
  SceneJobWriter writer(std::move(scene), casters, nullptr, false, view, settings.epsilon);
  writer.header.caster_layers = settings.layers;
  writer.header.bias = settings.bias.value_or(CasterBias{});
  writer.add_flag(settings.bias.has_value());
  writer.add_flag(settings.writes_visibility);
  KernelJob job = writer.finish({}, [settings](const SceneKernel& kernel, const Pixel& pixel) {
    const WorldRay ray = generate_centre_ray(pixel);
    const Ints layers = SceneKernel::get(&SceneArguments::caster_layers);
    const Doubles t =
        settings.bias ? trace_biased_depth(kernel, ray, layers) : trace_casters(kernel, ray, layers).t;
    pixel.store<float>(0, {settings.writes_visibility ? convert<float>(t == double{kInfinity})
                                                      : convert<float>(hn::Max(t, all_doubles(0)))});
  });
  job.structure += " depths";
  return job;
}

KernelJob prepare_floor(std::shared_ptr<const DeviceScene> scene, const Casters& casters, const Light& light,
                        const PixelRays& floor) {
  SceneJobWriter writer(std::move(scene), casters, nullptr, false, floor, std::nullopt);
  writer.header.footprint = compute_floor_footprint(floor);
  writer.header.shadow_tolerance = kFloorTolerance;
  KernelJob job = writer.finish({&light, 1}, [](const SceneKernel& kernel, const Pixel& pixel) {
    const WorldRay texel = generate_centre_ray(pixel);
    const IncidentLight incident = illuminate(kernel, 0,
                                              {texel.origin, convert<float>(texel.direction), texel.footprint,
                                               -1, compute_rotation_index(pixel, 0)});
    pixel.store<float>(0, {hn::IfThenElseZero(incident.is_lit, incident.visibility)});
  });
  job.structure += " floor";
  return job;
}

}  // namespace shadecast::cuda
