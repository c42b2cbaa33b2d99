// A mesh in a device's memory, and rays against it on the scalar targets.
#pragma once

#include "expr/codegen/data_writer.h"
#include "geometry/emitted_rays.h"
#include "mesh/triangles.h"

namespace shadecast::mesh::emitted {

using namespace shadecast::emitted;

// The address of the mesh's BVH and of its triangles in local space, or null if no face has an area. They are
// built and uploaded once.
const std::byte* upload_mesh(const std::shared_ptr<const Triangles>& triangles, TableMemory& memory);

// As Surface::trace, for the address that upload_mesh gave.
LocalHit emit_mesh_intersection(const Address& mesh, const LocalRay& ray, bool any_hit);

// In local space, of a face that a ray has hit.
std::array<Vec3<Floats>, 3> load_face_corners(const Address& mesh, Ints face);

}  // namespace shadecast::mesh::emitted
