// Emits the marching of one vector of rays through a field, with the state in registers.
#pragma once

#include "expr/codegen/tape_emitter.h"
#include "geometry/emitted_rays.h"
#include "sdf/march/march.h"

namespace shadecast::sdf::emitted {

using namespace shadecast::emitted;
using expr::codegen::Vec3;

// All that the field's IR depends on.
std::string get_structure(const MarchedField& field, bool force_interpreter);

// Appends the field's numbers and program. Returns the offset, which is `data` below.
size_t write_field(const MarchedField& field, DataWriter& writer, bool force_interpreter);

// As march_rays, for any field with the structure of `representative`. On kSimd, a ray that needs retracing
// at a seam clears its lane of IrBuilder::fast_path_mask instead.
LocalHit emit_march(const MarchedField& representative, bool force_interpreter, const Address& data,
                    const LocalRay& ray, Ints max_steps, bool any_hit);

// As march_cones.
Floats emit_cone_march(const MarchedField& representative, bool force_interpreter, const Address& data,
                       const LocalRay& cone);

// The value divided by the Lipschitz bound: 0 if there is none.
Floats emit_distance_bound(const MarchedField& representative, bool force_interpreter, const Address& data,
                           const Vec3<Floats>& point);

}  // namespace shadecast::sdf::emitted
