#include "cuda/device_scene.h"

#include <map>
#include <stdexcept>
#include <unordered_map>

#include "base/threads.h"
#include "mesh/bvh/flat_bvh.h"
#include "mesh/intersect/mesh_emitter.h"
#include "render/appearance.h"
#include "sdf/march/march_emitter.h"

namespace shadecast::cuda {
namespace {

using expr::codegen::DataWriter;
using expr::codegen::TableMemory;

// Each unrolled instance and each kind of field adds its own march loops to the compile time.
constexpr size_t kMaxUnrolledInstances = 6, kMaxCompiledKinds = 8;

int32_t to_offset(size_t offset) {
  if (offset > INT32_MAX)
    throw std::invalid_argument("a scene's instances may take at most 2 GiB on a device");
  return static_cast<int32_t>(offset);
}

InputSet get_material_inputs(const Palette& palette) {
  InputSet inputs = 0;
  for (const Group& group : palette.groups) {
    inputs |= group.shader->coverage.reads | group.shader->surface.reads;
    if (group.shader->light) inputs |= inputs_from(kNormal, kLastNormal);  // for the shadow terminator
  }
  return inputs;
}

DeviceMesh describe_mesh(const mesh::Surface& surface, const std::shared_ptr<const Appearance>& appearance,
                         InputSet inputs, TableMemory& memory) {
  const auto& triangles = surface.share_triangles();
  const auto upload = [&](const std::shared_ptr<const void>& owner, const auto& rows, InputSet readers) {
    return readers == 0 ? nullptr : reinterpret_cast<const float*>(memory.get_array(owner, rows));
  };
  DeviceMesh mesh{};
  mesh.geometry = mesh::emitted::upload_mesh(triangles, memory);
  mesh.uvs = upload(triangles, triangles->uvs, 1);
  mesh.object_scale = 1 / surface.local_from_object(0, 0);
  if (!appearance) return mesh;
  mesh.normals =
      upload(appearance->normals, *appearance->normals, inputs & inputs_from(kNormal, kLastNormal));
  mesh.uv_gradients =
      upload(appearance, appearance->uv_gradients, inputs & inputs_from(kUGradient, kLastVGradient));
  mesh.colors = upload(appearance, appearance->colors, inputs & inputs_from(kVertexColor, kLastVertexColor));
  mesh.face_materials = memory.get_array(appearance, appearance->face_materials);
  return mesh;
}

void write_instance_bvh(const Scene& scene, const std::vector<int32_t>& indices, DataWriter& writer,
                        SceneHeader& header) {
  Box bounds;
  for (const int32_t index : indices) bounds.extend(scene.objects()[index].bounds);
  const Eigen::Vector3d origin = bounds.center();
  header.bvh_origin = {origin.x(), origin.y(), origin.z()};
  header.bvh_scale = 1 / std::max(bounds.sizes().maxCoeff(), 1e-200);
  const auto get_box = [&](size_t item) {
    const Box& box = scene.objects()[indices[item]].bounds;
    mesh::FloatBox result{};
    Eigen::Vector3f::Map(result.data()) = ((box.min() - origin) * header.bvh_scale).cast<float>();
    Eigen::Vector3f::Map(&result[3]) = ((box.max() - origin) * header.bvh_scale).cast<float>();
    return result;
  };
  mesh::FlatBvh bvh = mesh::build_flat_bvh(indices.size(), get_box, 1);
  for (uint32_t& item : bvh.primitives) item = indices[item];
  header.nodes_offset = to_offset(writer.append_array(std::span<const mesh::BvhNode>(bvh.nodes)));
  header.leaves_offset = to_offset(writer.append_array(std::span<const uint32_t>(bvh.primitives)));
  header.bvh_root = bvh.root;
}

}  // namespace

DeviceScene::DeviceScene(std::shared_ptr<const Scene> its_scene, std::shared_ptr<const Palette> its_palette,
                         std::shared_ptr<TableMemory> its_memory)
    : scene(std::move(its_scene)), palette(std::move(its_palette)), memory(std::move(its_memory)) {
  const size_t object_count = scene->objects().size();
  if (palette && palette->outfit_of_object.size() != object_count)
    throw std::logic_error("every object needs a material");
  is_small = object_count <= kMaxUnrolledInstances;
  DataWriter writer(*memory);
  writer.bytes.resize(DataWriter::align(sizeof(SceneHeader) + object_count * sizeof(DeviceInstance)));
  const std::vector<DeviceInstance> instances = write_geometries(writer);

  SceneHeader header{};
  std::vector<int32_t> listed, bounded;
  for (int index = 0; index < std::ssize(instances); ++index) {
    const DeviceInstance& instance = instances[index];
    writer.overwrite(sizeof header + index * sizeof instance, instance);
    if (instance.geometry_kind < 0) continue;
    has_transparency |= instance.is_transparent;
    has_masks |= instance.has_mask;
    has_volumes |= instance.is_volume;
    if (is_small && !instance.is_transparent) {
      unrolled.push_back({index, kinds[instance.geometry_kind], instance.geometry_offset});
      for (const int number : {index, instance.geometry_kind, instance.geometry_offset})
        structure.append(std::to_string(number)).push_back(',');
    } else {
      (is_small || !is_finite(scene->objects()[index].bounds) ? listed : bounded).push_back(index);
    }
  }
  has_list = !listed.empty();
  has_bvh = !bounded.empty();
  header.list_offset = to_offset(writer.append_array(std::span<const int32_t>(listed)));
  header.list_size = static_cast<int32_t>(listed.size());
  if (has_bvh) write_instance_bvh(*scene, bounded, writer, header);
  if (palette) header.materials_offset = write_materials(writer);
  writer.overwrite(0, header);
  data = std::make_shared<const std::vector<std::byte>>(std::move(writer.bytes));
  for (const bool flag : {is_small, has_list, has_bvh, has_transparency, has_masks, has_volumes})
    structure.push_back(flag ? '1' : '0');
}

// An instance that no ray can hit gets the kind -1.
std::vector<DeviceInstance> DeviceScene::write_geometries(DataWriter& writer) {
  const InputSet material_inputs = palette ? get_material_inputs(*palette) : 0;
  std::map<std::string, int32_t> kind_by_structure;
  const auto find_kind = [&](const std::string& key, const GeometryKind& kind) {
    const auto [entry, is_new] = kind_by_structure.try_emplace(key, static_cast<int32_t>(kinds.size()));
    if (is_new) {
      kinds.push_back(kind);
      structure.append(std::to_string(key.size())).append(":").append(key);
    }
    return entry->second;
  };
  const auto write_geometry = [&](const Object& object, int index) -> std::pair<int32_t, int32_t> {
    if (const mesh::Surface* surface = object.surface()) {
      const DeviceMesh mesh = describe_mesh(*surface, palette ? palette->outfit(index).appearance : nullptr,
                                            material_inputs, *memory);
      if (mesh.geometry == nullptr) return {-1, 0};
      has_meshes = true;
      return {find_kind("mesh", {nullptr, false}), to_offset(writer.append(mesh))};
    }
    const auto& field = dynamic_cast<const sdf::Field&>(object.geometry());
    const sdf::MarchedField marched = field.marched_field();
    const bool interpreted = kinds.size() >= kMaxCompiledKinds &&
                             !kind_by_structure.contains(sdf::emitted::get_structure(marched, false));
    return {find_kind(sdf::emitted::get_structure(marched, interpreted), {&field, interpreted}),
            to_offset(sdf::emitted::write_field(marched, writer, interpreted))};
  };

  std::unordered_map<const Geometry*, std::pair<int32_t, int32_t>> written;
  std::vector<DeviceInstance> instances;
  instances.reserve(scene->objects().size());
  for (const Object& object : scene->objects()) {
    const auto index = static_cast<int>(instances.size());
    DeviceInstance& instance = instances.emplace_back();
    instance.geometry_kind = -1;
    if (object.bounds.isEmpty()) continue;
    if (!written.contains(&object.geometry())) {
      checkpoint();
      written[&object.geometry()] = write_geometry(object, index);
    }
    std::tie(instance.geometry_kind, instance.geometry_offset) = written[&object.geometry()];
    instance.space = object.space();
    instance.object_from_world = plain(object.object_from_world());
    instance.world_bounds = plain(object.bounds);
    instance.id = object.id;
    instance.layers = object.layers;
    instance.shadow_layers = object.cast_shadows ? object.layers : 0;
    if (!palette) continue;
    const Outfit& binding = palette->outfit(index);
    instance.first_material = binding.first_material;
    instance.is_transparent = binding.sheer;
    instance.has_mask = binding.masks;
    instance.is_volume = palette->materials[binding.first_material].traits.role == Role::kVolume;
  }
  return instances;
}

int32_t DeviceScene::write_materials(DataWriter& writer) {
  std::vector<size_t> table_offsets;
  table_offsets.reserve(palette->groups.size());
  for (const Group& group : palette->groups)
    table_offsets.push_back(writer.append_array(std::span(group.family->table)));
  group_uses.resize(palette->groups.size());
  std::vector<DeviceMaterial> materials;
  materials.reserve(palette->materials.size());
  for (const auto& [group, member, traits] : palette->materials) {
    const size_t row_size = palette->groups[group].family->varying.size() * sizeof(float);
    materials.push_back({traits, group, to_offset(table_offsets[group] + member * row_size)});
    (traits.role == Role::kVolume ? group_uses[group].as_volume : group_uses[group].as_surface) = true;
  }
  // A mesh with one transparent material has the alpha of all its materials evaluated.
  for (const Outfit& binding : palette->outfits) {
    for (int i = 0; binding.sheer && i < binding.count; ++i) {
      const Material& material = palette->materials[binding.first_material + i];
      group_uses[material.group].for_alpha |= material.traits.role != Role::kVolume;
    }
  }
  for (const GroupUse& use : group_uses) {
    for (const bool flag : {use.as_surface, use.as_volume, use.for_alpha})
      structure.push_back(flag ? 'y' : 'n');
  }
  return to_offset(writer.append_array(std::span<const DeviceMaterial>(materials)));
}

}  // namespace shadecast::cuda
