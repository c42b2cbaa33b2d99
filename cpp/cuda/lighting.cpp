#include "cuda/lighting.h"

#include "cuda/shadow_rays.h"
#include "light/clearance.h"
#include "sdf/march/march_emitter.h"

namespace shadecast::cuda {
namespace {

#include "light/clearance-inl.h"
#include "light/light_model-inl.h"
#include "light/shadow_map_lookup-inl.h"

Record<DeviceLight> get_device_light(Ints index) {
  return SceneKernel::get_element<DeviceLight>(&SceneArguments::lights_offset, index);
}

Mask is_positional(const SceneKernel& kernel, Record<LightParameters> light) {
  return kernel.has_positional_lights ? light.get(&LightParameters::positional) : false;
}

WorldRay make_shadow_ray(const SurfacePoint& surface, const Vec3<Floats>& direction, Floats t_min,
                         Floats t_max) {
  const Record<Tolerance> tolerance = SceneKernel::get_header().at(&SceneArguments::shadow_tolerance);
  return {surface.position,
          convert<double>(direction),
          convert<double>(t_min),
          convert<double>(t_max),
          surface.footprint,
          0.0,
          tolerance.get(&Tolerance::share_of_feature),
          tolerance.get(&Tolerance::growth)};
}

// What may block the rays from one point: a mask of unrolled instances, and two empty balls as in Clearance.
struct Blockers {
  Ints unrolled_mask;
  Floats radius, diameter;
};

// Nothing is known of the instances that are not unrolled.
Blockers make_initial_blockers(const SceneKernel& kernel) {
  const bool has_dynamic = kernel.scene->has_list || kernel.scene->has_bvh;
  return {has_dynamic ? INT32_MIN : 0, has_dynamic ? 0 : kInfinity, has_dynamic ? 0 : kInfinity};
}

// Calls measure(instance), which gives the radius and diameter that it leaves, for each unrolled caster.
template <class Measure>
Blockers find_blockers(const SceneKernel& kernel, Ints layers, const Measure& measure) {
  const Variable<Blockers> blockers(make_initial_blockers(kernel));
  for (const UnrolledInstance& each : kernel.scene->unrolled) {
    emit_if((kernel.get_instance(each.index).get(&DeviceInstance::shadow_layers) & layers) != 0, [&] {
      const auto [radius, diameter] = measure(each);
      const Blockers old = blockers.get();
      blockers.set_where(radius < kInfinity, {old.unrolled_mask | (1 << each.index),
                                              hn::Min(old.radius, radius), hn::Min(old.diameter, diameter)});
    });
  }
  return blockers.get();
}

std::array<Floats, 2> measure_empty_balls(const SceneKernel& kernel, const UnrolledInstance& unrolled,
                                          const SurfacePoint& surface, Floats ray_length) {
  const Record<DeviceInstance> instance = kernel.get_instance(unrolled.index);
  const Record<PlainBox> bounds = instance.at(&DeviceInstance::world_bounds);
  const Floats to_bounds =
      compute_box_clearance(convert<float>(bounds.get(&PlainBox::low) - surface.position),
                            convert<float>(bounds.get(&PlainBox::high) - surface.position), surface.normal);
  const Variable<EmptyBalls> balls({choose(to_bounds < ray_length, to_bounds, all(kInfinity)), 0.0F, 0.0F});
  const sdf::Field* field = unrolled.kind.field;
  // A pruned field's value bounds the distance only near its surface.
  if (field == nullptr || !std::isfinite(field->marched_field().lipschitz) ||
      field->marched_field().program.cells)
    return {balls.get().radius, 0.0F};
  emit_if(balls.get().radius < kInfinity, [&] {
    const Record<LocalSpace> space = instance.at(&DeviceInstance::space);
    Vec3<Floats> base, up;
    for (int axis = 0; axis < 3; ++axis) {
      const auto row = space.at(&LocalSpace::local_from_world).at(&PlainAffine::rows)[axis];
      base[axis] = convert<float>(row.get().dot(surface.position) + row[3].get());
      up[axis] = convert<float>(row.get().dot(convert<double>(surface.normal)));
    }
    const Floats world_scale = space.get(&LocalSpace::inverse_most_stretch);
    emit_for(0, static_cast<int>(kBallRescalings.size()), [&](Ints round) {
      Floats rescaling = 0.0F;
      for (int i = 1; i < std::ssize(kBallRescalings); ++i)
        rescaling = choose(round == i, all(kBallRescalings[i]), rescaling);
      const Floats distance = sdf::emitted::emit_distance_bound(
          field->marched_field(), unrolled.kind.force_interpreter,
          kernel.locate_scene() + unrolled.geometry_offset, up * balls.get().height + base);
      balls.set(widen_empty_balls(balls.get(), distance * world_scale, rescaling, surface.footprint,
                                  ray_length, SceneKernel::get(&SceneArguments::min_occlusion_cosine)));
      break_if(balls.get().radius == kInfinity);
    });
  });
  return {balls.get().radius, balls.get().diameter};
}

// How far the cone around a round light is clear of one instance.
std::array<Floats, 2> measure_light_cone(const SceneKernel& kernel, const UnrolledInstance& unrolled,
                                         const SurfacePoint& surface, const LightSample& light, Floats sine) {
  WorldRay axis = make_shadow_ray(surface, light.direction, 0.0F, light.distance);
  axis.footprint = 0.0F;
  axis.tolerance_growth = 0.0;
  auto spread = make_zero<WorldSpread>();
  spread.direction_radius = convert<double>(sine / hn::Sqrt(1.0F - sine * sine));
  const TransformedRay cone = transform_cone_to_local(
      kernel.get_instance(unrolled.index).at(&DeviceInstance::space), axis, spread, 0.0);
  const Floats clear = compute_if_any(cone.ray.end >= 0.0F, all(kInfinity), [&] {
    const GeometryKind& kind = unrolled.kind;
    const Floats t = kind.field == nullptr ? cone.ray.start
                                           : sdf::emitted::emit_cone_march(
                                                 kind.field->marched_field(), kind.force_interpreter,
                                                 kernel.locate_scene() + unrolled.geometry_offset, cone.ray);
    return convert<float>(cone.offset + convert<double>(t) * cone.scale);
  });
  return {clear, 0.0F};
}

// Calls use(area, azimuth) for each ray of a spiral.
void for_each_spiral_ray(Ints ray_count, const std::function<void(Floats, Record<Azimuth>)>& use) {
  const Floats inverse_count = 1.0F / convert<float>(ray_count);
  emit_for(0, ray_count, [&](Ints ray) {
    emit_if((ray & 63) == 63, [&] { break_if(is_cancelled()); });
    use((convert<float>(ray) + 0.5F) * inverse_count,
        SceneKernel::get_element<Azimuth>(&SceneArguments::azimuths_offset, ray));
  });
}

TangentFrame build_rotated_frame(const Vec3<Floats>& axis, const SurfacePoint& surface) {
  const auto rotation =
      SceneKernel::get_element<Azimuth>(&SceneArguments::rotations_offset, surface.rotation);
  return build_tangent_frame(axis, rotation.get(&Azimuth::cosine), rotation.get(&Azimuth::sine));
}

Floats compute_soft_visibility(const SceneKernel& kernel, Record<Shadows> shadows,
                               const SurfacePoint& surface, const LightSample& light) {
  const Ints layers = shadows.get(&Shadows::layers);
  const Floats sine = compute_light_sine(shadows.get(&Shadows::radius), light.distance);
  const Blockers blockers = find_blockers(kernel, layers, [&](const UnrolledInstance& each) {
    return measure_light_cone(kernel, each, surface, light, sine);
  });
  return compute_if_any(blockers.unrolled_mask != 0, all(1), [&] {
    const TangentFrame frame = build_rotated_frame(light.direction, surface);
    const Variable<Floats> blocked(0.0F), total(0.0F);
    for_each_spiral_ray(shadows.get(&Shadows::samples), [&](Floats area, Record<Azimuth> azimuth) {
      const PolarSample polar = sample_light_cone(area, sine, light.distance);
      const Vec3<Floats> direction = compute_direction(frame, polar, azimuth);
      const Floats weight = compute_shadow_weight(direction, surface.normal);
      const WorldRay ray = make_shadow_ray(surface, direction, blockers.radius, polar.t_max);
      blocked.set(blocked.get() +
                  (1.0F - compute_transmittance(kernel, ray, layers, blockers.unrolled_mask)) * weight);
      total.set(total.get() + weight);
    });
    return 1.0F - blocked.get() / total.get();
  });
}

Floats filter_shadow_map(Record<ShadowMap> map, const MapPoint& point, Ints window_size) {
  const Record<ShadowFilter> filter = map.at(&ShadowMap::filter);
  const Floats inverse_half_width = 1.0F / filter.get(&ShadowFilter::half_width);
  const auto compute_weight = [&](Floats offset) {
    return choose(
        window_size == 1, all(1),
        compute_texel_weight(offset, inverse_half_width, convert<float>(filter.get(&ShadowFilter::tent))));
  };
  const FilterWindow window = locate_window(map, point, convert<float>(window_size));
  const Table<float> depths = map.get(&ShadowMap::depths);
  const Variable<Floats> lit(0.0F), total(0.0F);
  emit_for(0, window_size, [&](Ints row) {
    const Floats offset_y = window.offset_y + convert<float>(row), row_weight = compute_weight(offset_y);
    emit_for(0, window_size, [&](Ints column) {
      const Floats offset_x = window.offset_x + convert<float>(column),
                   weight = row_weight * compute_weight(offset_x);
      const Floats depth = depths[window.corner + row * map.get(&ShadowMap::resolution) + column];
      const Mask is_lit = is_texel_lit(depth, compute_row_depth(point, offset_y), point.slope_x, offset_x);
      lit.set(choose(is_lit, lit.get() + weight, lit.get()));
      total.set(total.get() + weight);
    });
  });
  return choose(lit.get() > 0.0F, at_most(all(1), lit.get() / total.get()), all(0));
}

struct MapVisibility {
  Floats visibility;
  Mask needs_rays;
};

MapVisibility look_up_shadow_map(Record<DeviceLight> light, const SurfacePoint& surface) {
  const Record<ShadowMap> map{
      {get_arguments().advance(light.get(&DeviceLight::shadow_map_offset).handle, 1)}};
  const auto slices = map.at(&ShadowMap::slices);
  const Vec3<Floats> p = convert<float>(surface.position - map.get(&ShadowMap::origin));
  const Ints slice_count = map.get(&ShadowMap::slice_count);
  const Variable<Floats> slice(choose(slice_count == 6, select_cube_face(p), all(-1)));
  emit_for(0, slice_count, [&](Ints index) {
    break_if(slice.get() >= 0.0F);
    slice.set_where(is_in_cascade(slices[index], p), convert<float>(index));
  });
  const MapVisibility uncovered{1.0F, map.get(&ShadowMap::partial)};
  return compute_if_any(slice.get() >= 0.0F, uncovered, [&] {
    const SlicePoint view = transform_to_slice(slices[convert<int32_t>(slice.get())], p, surface.normal);
    const MapPoint point = project_to_map(map, p, slice.get(), view, false);
    return compute_if_any(point.slice >= 0.0F, uncovered, [&] {
      const Floats lit =
          filter_shadow_map(map, add_receiver_bias(map, point), light.get(&DeviceLight::shadow_map_window));
      return MapVisibility{apply_fade(lit, point.fade), false};
    });
  });
}

Floats compute_visibility(const SceneKernel& kernel, Record<DeviceLight> light, const SurfacePoint& surface,
                          const LightSample& sample) {
  const Record<Shadows> shadows = light.at(&DeviceLight::parameters).at(&LightParameters::shadows);
  const Mask has_map = kernel.has_shadow_maps ? light.get(&DeviceLight::shadow_map_offset) != 0 : false;
  const MapVisibility mapped =
      compute_if_any(has_map, MapVisibility{1.0F, true}, [&] { return look_up_shadow_map(light, surface); });
  const Variable<Floats> visibility(mapped.visibility);
  emit_if(mapped.needs_rays, [&] {
    emit_if(
        kernel.has_soft_shadows ? shadows.get(&Shadows::radius) > 0.0F : false,
        [&] { visibility.set(compute_soft_visibility(kernel, shadows, surface, sample)); },
        [&] {
          const WorldRay ray =
              make_shadow_ray(surface, sample.direction, 0.0F, sample.distance * (1 - kLightMargin));
          visibility.set(compute_transmittance(kernel, ray, shadows.get(&Shadows::layers), -1));
        });
  });
  return visibility.get();
}

}  // namespace

Ints compute_rotation_index(const Pixel& pixel, Ints sample) {
  return sample * 16 + (pixel.row & 3) * 4 + (pixel.column & 3);
}

Record<LightParameters> get_light(Ints index) { return get_device_light(index).at(&DeviceLight::parameters); }

Vec3<Floats> compute_light_offset(const SceneKernel& kernel, Ints light, const Vec3<Doubles>& position) {
  const Vec3<Doubles> vector = get_light(light).get(&LightParameters::vector);
  return convert<float>(choose(is_positional(kernel, get_light(light)), vector - position, vector));
}

IncidentLight illuminate(const SceneKernel& kernel, Ints light, const SurfacePoint& surface) {
  struct Arguments {
    Ints light;
    SurfacePoint surface;
  };
  const auto compute = [&](const Arguments& given) {
    const Record<LightParameters> parameters = get_light(given.light);
    const Vec3<Floats> offset = compute_light_offset(kernel, given.light, given.surface.position);
    const LightSample sample =
        compute_if_any(is_positional(kernel, parameters), LightSample{offset, kInfinity, 1.0F},
                       [&] { return attenuate_light(parameters, offset); });
    const Mask is_lit = (sample.attenuation > 0.0F) &
                        ((parameters.get(&LightParameters::layers) & given.surface.layers) != 0);
    const Floats strength = parameters.at(&LightParameters::shadows).get(&Shadows::strength);
    const Floats visibility =
        compute_if_any(Mask(kernel.has_shadows) & is_lit & (strength != 0.0F), all(1), [&] {
          const Floats unshadowed =
              compute_if_any(given.surface.normal.dot(sample.direction) > 0.0F, all(0), [&] {
                return compute_visibility(kernel, get_device_light(given.light), given.surface, sample);
              });
          return apply_shadow_strength(unshadowed, strength);
        });
    return IncidentLight{sample.direction, parameters.get(&LightParameters::color) * sample.attenuation,
                         visibility, is_lit};
  };
  return call_function("illuminate", kernel.groups.size() <= 1, Arguments{light, surface}, compute);
}

Floats compute_ambient_visibility(const SceneKernel& kernel, const SurfacePoint& surface) {
  return call_function("compute_ambient_visibility", false, surface, [&](const SurfacePoint& point) {
    const Record<AmbientOcclusion> occlusion = SceneKernel::get_header().at(&SceneArguments::occlusion);
    const Floats ray_length = occlusion.get(&AmbientOcclusion::distance);
    const Ints layers = occlusion.get(&AmbientOcclusion::layers),
               ray_count = occlusion.get(&AmbientOcclusion::samples);
    const Blockers blockers = find_blockers(kernel, layers, [&](const UnrolledInstance& each) {
      return measure_empty_balls(kernel, each, point, ray_length);
    });
    return compute_if_any((blockers.unrolled_mask != 0) & (ray_length > 0.0F), all(1), [&] {
      const TangentFrame frame = build_rotated_frame(point.normal, point);
      const Variable<Floats> blocked(0.0F);
      for_each_spiral_ray(ray_count, [&](Floats area, Record<Azimuth> azimuth) {
        const PolarSample polar = sample_hemisphere(area, ray_length);
        const Floats t_min = compute_clear_distance(blockers.radius, blockers.diameter, polar.cosine);
        emit_if(t_min <= ray_length, [&] {
          const WorldRay ray =
              make_shadow_ray(point, compute_direction(frame, polar, azimuth), t_min, ray_length);
          blocked.set(blocked.get() +
                      (1.0F - compute_transmittance(kernel, ray, layers, blockers.unrolled_mask)));
        });
      });
      return 1.0F - blocked.get() / convert<float>(ray_count);
    });
  });
}

}  // namespace shadecast::cuda
