#include "cuda/scene_traversal.h"

#include <numeric>

#include "mesh/bvh/traversal_emitter.h"
#include "mesh/intersect/mesh_emitter.h"
#include "render/walk.h"
#include "sdf/march/march_emitter.h"

namespace shadecast::cuda {
namespace {

#include "scene/hit_iterator-inl.h"

// Updates `nearest` if the instance is nearer. `geometry` is the address of its DeviceMesh or field.
void intersect_instance(Record<DeviceInstance> instance, Ints index, const GeometryKind& kind,
                        const Address& geometry, const WorldRay& ray, bool any_hit,
                        const Variable<WorldHit>& nearest) {
  const Record<LocalSpace> space = instance.at(&DeviceInstance::space);
  const bool marched = kind.field != nullptr;
  const TransformedRay local = transform_ray_to_local(space, marched, ray, ray.t_min, nearest.get().t);
  emit_if(local.ray.start <= local.ray.end, [&] {
    const LocalHit hit =
        marched ? sdf::emitted::emit_march(kind.field->marched_field(), kind.force_interpreter, geometry,
                                           local.ray, SceneKernel::get(&SceneArguments::max_steps), any_hit)
                : mesh::emitted::emit_mesh_intersection(
                      Record<DeviceMesh>{{geometry}}.get(&DeviceMesh::geometry).address, local.ray, any_hit);
    nearest.set(merge_hit(space, marched, index, ray, local, hit, any_hit, nearest.get()));
  });
}

// The same for an instance that is known only at run time. All callers share one copy of each kind's code.
WorldHit intersect_any_kind(const SceneKernel& kernel, Ints index, const WorldRay& ray, bool any_hit,
                            const WorldHit& nearest) {
  struct Arguments {
    Ints index;
    WorldRay ray;
    WorldHit nearest;
  };
  const auto intersect = [&](const Arguments& arguments) {
    const Record<DeviceInstance> instance = kernel.get_instance(arguments.index);
    const Address geometry = kernel.locate_in_scene(instance.get(&DeviceInstance::geometry_offset));
    const Variable<WorldHit> result(arguments.nearest);
    std::vector<int> kinds(kernel.scene->kinds.size());
    std::iota(kinds.begin(), kinds.end(), 0);
    emit_switch(instance.get(&DeviceInstance::geometry_kind), kinds, [&](size_t kind) {
      intersect_instance(instance, arguments.index, kernel.scene->kinds[kind], geometry, arguments.ray,
                         any_hit, result);
    });
    return result.get();
  };
  return call_function(any_hit ? "intersect_any" : "intersect_nearest", false, Arguments{index, ray, nearest},
                       intersect);
}

// As for_each_transparent, for all instances that are not unrolled.
void for_each_dynamic(const SceneKernel& kernel, const WorldRay& ray, const std::function<Doubles()>& get_end,
                      const std::function<void(Ints)>& visit) {
  const DeviceScene& scene = *kernel.scene;
  if (!scene.has_list && !scene.has_bvh) return;
  const Record<SceneHeader> header = kernel.get_scene_header();
  const auto get_indices = [&](int32_t SceneHeader::* offset) {
    return Table<int32_t>{kernel.locate_in_scene(header.get(offset))};
  };
  if (scene.has_list) {
    emit_for(0, header.get(&SceneHeader::list_size),
             [&](Ints i) { visit(get_indices(&SceneHeader::list_offset)[i]); });
  }
  if (!scene.has_bvh) return;
  // Float32 suffices once the boxes are widened by the rounding of the ray.
  const Doubles scale = header.get(&SceneHeader::bvh_scale), speed = ray.direction.largest_magnitude();
  const Vec3<Floats> origin = convert<float>((ray.origin - header.get(&SceneHeader::bvh_origin)) * scale);
  const Floats margin = (origin.largest_magnitude() + 1.0F) * (4 * kRelativeNoise);
  const auto to_bvh = [&](Doubles t) { return convert<float>(t * speed * scale); };
  const Variable<Floats> end(to_bvh(get_end()));
  mesh::emitted::traverse_bvh(
      kernel.locate_in_scene(header.get(&SceneHeader::nodes_offset)), header.get(&SceneHeader::bvh_root),
      {origin, convert<float>(ray.direction * (1.0 / speed)), to_bvh(ray.t_min), margin}, end,
      [&](Ints leaf) {
        visit(get_indices(&SceneHeader::leaves_offset)[leaf]);
        end.set(to_bvh(get_end()));
      });
}

Mask is_selected(Record<DeviceInstance> instance, const TraceQuery& query) {
  return query.caster_layers ? (instance.get(&DeviceInstance::shadow_layers) & *query.caster_layers) != 0
                             : true;
}

}  // namespace

WorldHit trace_opaque(const SceneKernel& kernel, const WorldRay& ray, const TraceQuery& query) {
  const Variable<WorldHit> nearest(make_world_miss());
  const auto is_pending = [&] { return query.any_hit ? nearest.get().t == double{kInfinity} : true; };
  for (const UnrolledInstance& each : kernel.scene->unrolled) {
    const Record<DeviceInstance> instance = kernel.get_instance(each.index);
    emit_if(((query.unrolled_mask & (1 << each.index)) != 0) & is_selected(instance, query) & is_pending(),
            [&] {
              intersect_instance(instance, each.index, each.kind,
                                 kernel.locate_scene() + each.geometry_offset, ray, query.any_hit, nearest);
            });
  }
  if (kernel.scene->is_small) return nearest.get();
  for_each_dynamic(
      kernel, ray, [&] { return hn::Min(nearest.get().t, ray.t_max); },
      [&](Ints index) {
        const Record<DeviceInstance> instance = kernel.get_instance(index);
        emit_if(is_selected(instance, query) & is_pending() & !instance.get(&DeviceInstance::is_transparent),
                [&] { nearest.set(intersect_any_kind(kernel, index, ray, query.any_hit, nearest.get())); });
      });
  return nearest.get();
}

void for_each_transparent(const SceneKernel& kernel, const WorldRay& ray,
                          const std::function<Doubles()>& get_end, const std::function<void(Ints)>& visit) {
  if (!kernel.scene->has_transparency) return;
  for_each_dynamic(kernel, ray, get_end, [&](Ints index) {
    emit_if(kernel.get_instance(index).get(&DeviceInstance::is_transparent), [&] { visit(index); });
  });
}

MarchTotals for_each_hit(const SceneKernel& kernel, Ints instance, const WorldRay& ray,
                         const std::function<Mask(const WorldHit&)>& visit) {
  const Variable<MarchTotals> totals({0.0F, double{kInfinity}});
  const Variable<Doubles> start(ray.t_min), previous_exit_rate(0.0);
  const Variable<Ints> hit_count(0);
  emit_loop([&] {
    WorldRay rest = ray;
    rest.t_min = start.get();
    WorldHit hit = make_world_miss();
    hit.steps = totals.get().steps;
    hit.stalled_at = totals.get().stalled_at;
    hit = intersect_any_kind(kernel, instance, rest, false, hit);
    hit_count.set(hit_count.get() + 1);
    const Mask exhausted = hit_count.get() > Walk::kMostSurfaces;
    totals.set({hit.steps, choose(exhausted, hn::Min(hit.stalled_at, hit.t), hit.stalled_at)});
    break_if((hit.object < 0) | exhausted);
    const Doubles margin = get_hit_margin(ray, hit), exit_rate = compute_exit_rate(ray.direction, hit.normal);
    const Mask repeated =
        (hit.primitive < 0) & is_repeated_hit(hit.t, margin, exit_rate, previous_exit_rate.get(), rest.t_min);
    previous_exit_rate.set(choose(exit_rate > 0.0, all_doubles(1), all_doubles(-1)));
    start.set(hit.t + margin);
    emit_if(!repeated, [&] { break_if(visit(hit)); });
  });
  return totals.get();
}

Doubles get_hit_margin(const WorldRay& ray, const WorldHit& hit) {
  return compute_hit_margin(ray.direction, hit.normal, hit.error, hit.t);
}

Mask is_exit(const WorldRay& ray, const WorldHit& hit) {
  return compute_exit_rate(ray.direction, hit.normal) > 0.0;
}

}  // namespace shadecast::cuda
