#include "cuda/materials.h"

#include "expr/codegen/device_program.h"
#include "mesh/intersect/mesh_emitter.h"

namespace shadecast::cuda {
namespace {

template <class T>
Mask is_present(const Table<T>& table) {
  IrBuilder& builder = get_builder();
  return Mask(builder.emit(Type::kMask, false,
                           "icmp ne " + builder.get_typed_text(table.address.base.handle) + ", null"));
}

// read(row) for the face's row of one of a mesh's tables, or `fallback` on a field or without the table.
template <class Result, class T, class Read>
Result read_face(const SceneKernel& kernel, const WorldHit& hit, const T* DeviceMesh::* member, int row_size,
                 const Result& fallback, const Read& read) {
  if (!kernel.scene->has_meshes) return fallback;
  return compute_if_any(hit.primitive >= 0, fallback, [&] {
    const Table<T> table = kernel.get_mesh(hit.object).get(member);
    return compute_if_any(is_present(table), fallback, [&]() -> Result {
      const Address row = table.address.advance(hit.primitive.handle, row_size * sizeof(T));
      return read([&](int index) { return load_scalar<T>(row + index * sizeof(T)); });
    });
  });
}

template <size_t kSize>
std::array<Floats, kSize> interpolate_table(const SceneKernel& kernel, const WorldHit& hit,
                                            const float* DeviceMesh::* table, float fallback) {
  std::array<Floats, kSize> result;
  result.fill(fallback);
  return read_face(kernel, hit, table, 3 * kSize, result, [&](const auto& get) {
    std::array<Floats, kSize> values;
    for (size_t i = 0; i < kSize; ++i)
      values[i] = interpolate_corners(get(i), get(kSize + i), get(2 * kSize + i), hit.u, hit.v);
    return values;
  });
}

std::array<Vec3<Doubles>, 3> get_linear_rows(const SceneKernel& kernel, Ints instance) {
  const auto rows =
      kernel.get_instance(instance).at(&DeviceInstance::object_from_world).at(&PlainAffine::rows);
  return {rows[0].get(), rows[1].get(), rows[2].get()};
}

// Of a normal or a gradient, from object space.
Vec3<Floats> transform_normal(const SceneKernel& kernel, Ints instance, const Vec3<Floats>& v) {
  const auto rows = get_linear_rows(kernel, instance);
  return convert<float>(rows[0]) * v.x + convert<float>(rows[1]) * v.y + convert<float>(rows[2]) * v.z;
}

Record<DeviceMaterial> find_material(const SceneKernel& kernel, const WorldHit& hit) {
  const Ints index =
      kernel.get_instance(hit.object).get(&DeviceInstance::first_material) +
      read_face(kernel, hit, &DeviceMesh::face_materials, 1, Ints(0), [](const auto& get) { return get(0); });
  const Address materials =
      kernel.locate_in_scene(kernel.get_scene_header().get(&SceneHeader::materials_offset));
  return {{materials.advance(index.handle, sizeof(DeviceMaterial))}};
}

}  // namespace

InputValues compute_inputs(const SceneKernel& kernel, const ShadingPoint& point, InputSet inputs,
                           Floats openness) {
  const WorldRay& ray = point.ray;
  const WorldHit& hit = point.hit;
  InputValues values;
  const auto reads = [&](Input first, Input last) { return (inputs & inputs_from(first, last)) != 0; };
  const auto set = [&](Input first, const auto& components) {
    for (size_t i = 0; i < sizeof components / sizeof(Floats); ++i) values[first + i] = components[i];
  };
  const Vec3<Doubles> position = ray.origin + ray.direction * hit.t;
  const Floats side = compute_side(ray.direction, hit.normal);
  set(kPosition, convert<float>(position));
  set(kDirection, convert<float>(ray.direction));
  set(kFaceNormal, hit.normal * side);
  set(kNormal, get_vec3(values, kFaceNormal));
  set(kScreenUv, point.screen_uv);
  values[kFront] = hn::IfThenElseZero(side > 0.0F, all(1));
  values[kDepth] = convert<float>(hit.t);
  values[kOpenness] = openness;
  if (reads(kNormal, kLastNormal) && kernel.scene->has_meshes) {
    set(kNormal, compute_if_any(hit.primitive >= 0, get_vec3(values, kNormal), [&] {
          const auto [x, y, z] = interpolate_table<3>(kernel, hit, &DeviceMesh::normals, 0);
          return normalize_shading_normal(transform_normal(kernel, hit.object, {x, y, z}),
                                          get_vec3(values, kNormal));
        }));
  }
  if (reads(kObjectPosition, kLastObjectPosition) || reads(kObjectId, kLastObjectFromWorld)) {
    const Record<DeviceInstance> instance = kernel.get_instance(hit.object);
    values[kObjectId] = convert<float>(instance.get(&DeviceInstance::id));
    for (int axis = 0; axis < 3; ++axis) {
      const auto row = instance.at(&DeviceInstance::object_from_world).at(&PlainAffine::rows)[axis];
      values[kObjectPosition + axis] = convert<float>(row.get().dot(position) + row[3].get());
      set(static_cast<Input>(kObjectFromWorld + 3 * axis), convert<float>(row.get()));
    }
  }
  if (reads(kUv, kLastUv)) set(kUv, compute_uv(kernel, hit));
  if (reads(kVertexColor, kLastVertexColor))
    set(kVertexColor, interpolate_table<4>(kernel, hit, &DeviceMesh::colors, 1));
  if (reads(kUGradient, kLastVGradient)) {
    using Gradients = std::array<Vec3<Floats>, 2>;
    const Gradients gradients =
        read_face(kernel, hit, &DeviceMesh::uv_gradients, 8, make_zero<Gradients>(), [&](const auto& get) {
          return Gradients{transform_normal(kernel, hit.object, {get(0), get(1), get(2)}),
                           transform_normal(kernel, hit.object, {get(4), get(5), get(6)})};
        });
    set(kUGradient, gradients[0]);
    set(kVGradient, gradients[1]);
  }
  return values;
}

std::array<Floats, 2> compute_uv(const SceneKernel& kernel, const WorldHit& hit) {
  return interpolate_table<2>(kernel, hit, &DeviceMesh::uvs, 0);
}

Vec3<Doubles> compute_world_terminator_offset(const SceneKernel& kernel, const WorldHit& hit,
                                              const Vec3<Floats>& face_normal) {
  return read_face(kernel, hit, &DeviceMesh::normals, 9, make_zero<Vec3<Doubles>>(), [&](const auto& get) {
    const Record<DeviceMesh> mesh = kernel.get_mesh(hit.object);
    const auto local =
        mesh::emitted::load_face_corners(mesh.get(&DeviceMesh::geometry).address, hit.primitive);
    const auto rows = get_linear_rows(kernel, hit.object);
    const Doubles inverse_determinant = 1.0 / rows[0].dot(rows[1].cross(rows[2]));
    std::array<Vec3<Doubles>, 3> corners, normals, world_columns;
    Vec3<Doubles> up;
    for (int i = 0; i < 3; ++i) {
      corners[i] = convert<double>(local[i]) * mesh.get(&DeviceMesh::object_scale);
      normals[i] = convert<double>(Vec3<Floats>{get(3 * i), get(3 * i + 1), get(3 * i + 2)});
      world_columns[i] = rows[(i + 1) % 3].cross(rows[(i + 2) % 3]) * inverse_determinant;
      up[i] = world_columns[i].dot(convert<double>(face_normal));
    }
    const Vec3<Doubles> offset =
        compute_terminator_offset(corners, normals, convert<double>(hit.u), convert<double>(hit.v), up);
    return world_columns[0] * offset.x + world_columns[1] * offset.y + world_columns[2] * offset.z;
  });
}

MaterialRecord::MaterialRecord(const SceneKernel& kernel, const WorldHit& hit)
    : kernel_(kernel), record_(find_material(kernel, hit)) {}

Mask MaterialRecord::passes_stencil(Ints stencil) const {
  const Ints inside = get_trait(&Traits::inside);
  return ((inside == 0) | ((stencil & inside) != 0)) & ((stencil & get_trait(&Traits::outside)) == 0) &
         !has_role(Role::kMask);
}

void MaterialRecord::switch_group(bool GroupUse::* use, const std::function<void(int)>& body) const {
  std::vector<int> groups;
  for (int group = 0; group < std::ssize(kernel_.scene->group_uses); ++group) {
    if (kernel_.scene->group_uses[group].*use) groups.push_back(group);
  }
  emit_switch(record_.get(&DeviceMaterial::group), groups, [&](size_t index) { body(groups[index]); });
}

std::vector<Floats> MaterialRecord::run_stage(const Stage& stage, const ProgramSlot& slot,
                                              const InputValues& inputs,
                                              const std::vector<Floats>& carried) const {
  const Address constants = kernel_.locate_in_scene(record_.get(&DeviceMaterial::constants_offset));
  std::vector<Floats> arguments;
  arguments.reserve(stage.sources.size());
  for (const int source : stage.sources) {
    arguments.push_back(source >= kFirstCarried ? carried.at(source - kFirstCarried)
                        : source >= kFirstSlot
                            ? load_scalar<float>(constants + (source - kFirstSlot) * sizeof(float))
                            : inputs.at(source));
  }
  return emit_device_program<Floats>(*slot.program, false, get_arguments() + slot.offset, arguments);
}

Floats evaluate_alpha(const SceneKernel& kernel, const ShadingPoint& point, bool for_shadow) {
  return call_function(
      for_shadow ? "evaluate_shadow_alpha" : "evaluate_alpha", false, point, [&](const ShadingPoint& at) {
        const MaterialRecord material(kernel, at.hit);
        const Variable<Floats> alpha(0.0F);
        material.switch_group(&GroupUse::for_alpha, [&](int group) {
          const Stage& stage = kernel.scene->palette->groups[group].shader->coverage;
          const GroupSlots& slots = kernel.groups[group];
          alpha.set(material.run_stage(stage, for_shadow ? slots.shadow_alpha : slots.alpha,
                                       compute_inputs(kernel, at, stage.reads, for_shadow ? 0.0F : 1.0F))[0]);
        });
        return hn::IfThenElseZero(alpha.get() > 0.0F, hn::Min(alpha.get(), all(1)));
      });
}

std::array<Floats, 4> evaluate_volume(const SceneKernel& kernel, const ShadingPoint& point) {
  const MaterialRecord material(kernel, point.hit);
  const Variable<std::array<Floats, 4>> result(make_zero<std::array<Floats, 4>>());
  material.switch_group(&GroupUse::as_volume, [&](int group) {
    const Stage& stage = kernel.scene->palette->groups[group].shader->surface;
    const std::vector<Floats> values = material.run_stage(stage, kernel.groups[group].surface,
                                                          compute_inputs(kernel, point, stage.reads, 1.0F));
    result.set({values.at(0), values.at(1), values.at(2), values.at(3)});
  });
  return result.get();
}

}  // namespace shadecast::cuda
