#include "mesh/intersect/mesh_emitter.h"

#include "mesh/bvh/flat_bvh.h"
#include "mesh/bvh/traversal_emitter.h"
#include "mesh/clusters.h"

namespace shadecast::mesh::emitted {
namespace {

#include "mesh/intersect/triangle_test-inl.h"

struct DeviceTriangle {
  std::array<uint32_t, 3> vertices;
  uint32_t face;
};

using DeviceVertex = std::array<float, 3>;

// It starts the table, and the nodes follow it.
struct alignas(sizeof(BvhNode)) MeshHeader {
  int64_t triangles_offset, vertices_offset;
  int64_t indices_offset;  // of each face's index among the triangles
  int32_t root;
};

TableBytes build_mesh_table(const Triangles& triangles, const Clusters& clusters, TableMemory& memory) {
  const LocalFrame frame(triangles.bounds());
  std::vector<DeviceVertex> vertices(triangles.vertices.size());
  for (size_t i = 0; i < vertices.size(); ++i)
    Eigen::Vector3f::Map(vertices[i].data()) =
        frame.local(Eigen::Vector3d(triangles.vertices[i].data())).cast<float>();
  // The clusters leave out the faces without area.
  const auto get_face = [&](size_t index) { return clusters[index / kWays].faces[index % kWays]; };
  const auto get_box = [&](size_t index) {
    const auto [a, b, c] = triangles.faces[get_face(index)];
    FloatBox box{};
    for (int axis = 0; axis < 3; ++axis)
      std::tie(box[axis], box[3 + axis]) =
          std::minmax({vertices[a][axis], vertices[b][axis], vertices[c][axis]});
    return box;
  };
  const size_t count = clusters.get_triangle_count();
  const FlatBvh bvh = build_flat_bvh(count, get_box, kMaxLeafSize);
  DataWriter writer(memory);
  writer.bytes.reserve(sizeof(MeshHeader) + bvh.nodes.size() * sizeof(BvhNode) +
                       count * sizeof(DeviceTriangle) +
                       DataWriter::align(vertices.size() * sizeof(DeviceVertex)) +
                       DataWriter::align(triangles.faces.size() * sizeof(int32_t)));
  MeshHeader header{0, 0, 0, bvh.root};
  writer.append(header);
  writer.append_array(std::span(bvh.nodes));
  header.triangles_offset = std::ssize(writer.bytes);
  std::vector<int32_t> indices(triangles.faces.size());
  for (size_t i = 0; i < count; ++i) {
    const uint32_t face = get_face(bvh.primitives[i]);
    writer.append(DeviceTriangle{triangles.faces[face], face});
    indices[face] = static_cast<int32_t>(i);
  }
  header.vertices_offset = static_cast<int64_t>(writer.append_array(std::span<const DeviceVertex>(vertices)));
  header.indices_offset = static_cast<int64_t>(writer.append_array(std::span<const int32_t>(indices)));
  writer.overwrite(0, header);
  return make_temporary_table(std::move(writer.bytes));
}

Address locate(const Address& mesh, int64_t MeshHeader::* offset) {
  return mesh.advance(Record<MeshHeader>{{mesh}}.get(offset).handle, 1);
}

struct LoadedTriangle {
  Corners<Floats> corners;
  Ints face;
};

class TriangleLoader {
 public:
  explicit TriangleLoader(const Address& mesh)
      : triangles_(locate(mesh, &MeshHeader::triangles_offset)),
        vertices_(locate(mesh, &MeshHeader::vertices_offset)) {}

  LoadedTriangle load(Ints index) const {
    const auto words = load_float4(triangles_.advance(index.handle, sizeof(DeviceTriangle)));
    const auto load_corner = [&](int corner) {
      return Record<DeviceVertex>{
          {vertices_.advance(hn::BitCast(kInts, words[corner]).handle, sizeof(DeviceVertex))}}
          .get();
    };
    return {{load_corner(0), load_corner(1), load_corner(2)}, hn::BitCast(kInts, words[3])};
  }

 private:
  Address triangles_, vertices_;
};

}  // namespace

const std::byte* upload_mesh(const std::shared_ptr<const Triangles>& triangles, TableMemory& memory) {
  const std::shared_ptr<const Clusters> clusters = triangles->clusters();
  if (clusters->size() == 0) return nullptr;
  return static_cast<const std::byte*>(memory.get_address(
      triangles, &triangles->faces, [&] { return build_mesh_table(*triangles, *clusters, memory); }));
}

LocalHit emit_mesh_intersection(const Address& mesh, const LocalRay& ray, bool any_hit) {
  const Vec3<Floats> size{hn::Abs(ray.direction.x), hn::Abs(ray.direction.y), hn::Abs(ray.direction.z)};
  const Mask along_z = size.z > hn::Max(size.x, size.y), along_y = size.y > size.x;
  const auto permute = [&](const Vec3<Floats>& v) {
    return choose(along_z, v, choose(along_y, Vec3<Floats>{v.z, v.x, v.y}, Vec3<Floats>{v.y, v.z, v.x}));
  };
  const Vec3<Floats> direction = permute(ray.direction);
  const Floats inverse_z = 1.0F / direction.z;
  const PermutedRay permuted{permute(ray.origin), direction, direction.x * inverse_z,
                             direction.y * inverse_z};

  const TriangleLoader triangles(mesh);
  const Variable<Floats> end(ray.end);
  const Variable<Ints> nearest(-1);
  const Ints root = Record<MeshHeader>{{mesh}}.get(&MeshHeader::root);
  traverse_bvh(mesh + sizeof(MeshHeader), root, {ray.origin, ray.direction, ray.start, kBoxMargin}, end,
               [&](Ints index) {
                 const auto [a, b, c] = triangles.load(index).corners;
                 const WatertightTriangleTest test({permute(a), permute(b), permute(c)}, permuted);
                 emit_if(test.covered(), [&] {
                   const Floats t = test.t(true);
                   const Mask is_hit = (ray.start <= t) & (t <= end.get());
                   end.set_where(is_hit, any_hit ? all(-kInfinity) : t);
                   nearest.set_where(is_hit, index);
                 });
               });

  LocalHit miss = make_zero<LocalHit>();
  miss.t = miss.stalled_at = kInfinity;
  return compute_if_any(nearest.get() >= 0, miss, [&] {
    LocalHit hit = miss;
    hit.t = any_hit ? ray.start : end.get();
    if (any_hit) return hit;
    const LoadedTriangle triangle = triangles.load(nearest.get());
    const TriangleHit details(triangle.corners, ray.origin, ray.direction);
    const auto [u, v] = details.weights();
    hit.normal = details.normal;
    hit.error = details.error(hit.t);
    hit.primitive = triangle.face;
    hit.u = u;
    hit.v = v;
    return hit;
  });
}

std::array<Vec3<Floats>, 3> load_face_corners(const Address& mesh, Ints face) {
  const Table<int32_t> indices{locate(mesh, &MeshHeader::indices_offset)};
  const auto [a, b, c] = TriangleLoader(mesh).load(indices[face]).corners;
  return {a, b, c};
}

}  // namespace shadecast::mesh::emitted
