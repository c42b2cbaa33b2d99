// A scene and its materials as plain data for a device, and what of them the kernels' code depends on.
#pragma once

#include <string>

#include "expr/codegen/data_writer.h"
#include "render/palette.h"
#include "scene/scene.h"
#include "sdf/field.h"

namespace shadecast::cuda {

// The tables have a row for each face, as in Appearance. Those that the mesh lacks or that nothing reads are
// null.
struct DeviceMesh {
  const std::byte* geometry;
  const float *normals, *uvs, *uv_gradients, *colors;
  const int32_t* face_materials;
  double object_scale;  // object length per local length
};

struct DeviceInstance {
  LocalSpace space;
  PlainAffine object_from_world;
  PlainBox world_bounds;
  int32_t id;
  uint32_t layers, shadow_layers;  // the latter is 0 if it casts no shadow
  int32_t geometry_kind;
  int32_t geometry_offset;  // of a DeviceMesh, or of a field's data
  int32_t first_material;
  bool is_transparent, has_mask, is_volume;
};

struct DeviceMaterial {
  Traits traits;
  int32_t group;
  int32_t constants_offset;  // of its row of its family's table
};

// It starts the scene's data, and the instances follow it. Offsets count bytes from its start.
struct alignas(16) SceneHeader {
  int32_t materials_offset;
  int32_t list_offset, list_size;  // instances that are neither unrolled nor in the BVH
  int32_t nodes_offset, leaves_offset, bvh_root;
  // The BVH's boxes are of (world - bvh_origin) * bvh_scale, which lies within 1 of 0.
  std::array<double, 3> bvh_origin;
  double bvh_scale;
};

// Geometries that share code.
struct GeometryKind {
  const sdf::Field* field;  // one of them, or null for meshes
  bool force_interpreter;
};

// An opaque instance of a small scene. It has code of its own, which reads its numbers at constant addresses.
struct UnrolledInstance {
  int index;
  GeometryKind kind;
  int64_t geometry_offset;
};

// Which of a group's programs some material needs.
struct GroupUse {
  bool as_surface = false, as_volume = false, for_alpha = false;
};

class DeviceScene {
 public:
  // `its_palette` may be null if no colour is rendered and everything is opaque. Meshes, textures and other
  // tables are uploaded unless `its_memory` has them already.
  DeviceScene(std::shared_ptr<const Scene> its_scene, std::shared_ptr<const Palette> its_palette,
              std::shared_ptr<expr::codegen::TableMemory> its_memory);

  const std::shared_ptr<const Scene> scene;
  const std::shared_ptr<const Palette> palette;
  const std::shared_ptr<expr::codegen::TableMemory> memory;

  std::shared_ptr<const std::vector<std::byte>> data;

  // The kernels' code depends on the members below alone, and `structure` stands for all of them.
  std::string structure;
  std::vector<GeometryKind> kinds;
  std::vector<UnrolledInstance> unrolled;
  std::vector<GroupUse> group_uses;
  bool is_small = false;  // its data goes into each kernel's arguments, and so into constant memory
  bool has_list = false, has_bvh = false, has_meshes = false;
  bool has_transparency = false, has_masks = false, has_volumes = false;

 private:
  std::vector<DeviceInstance> write_geometries(expr::codegen::DataWriter& writer);
  int32_t write_materials(expr::codegen::DataWriter& writer);
};

}  // namespace shadecast::cuda
