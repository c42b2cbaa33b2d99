// Local rays, hits and the slab test, over values that emit IR.
#pragma once

#include "base/local_rays.h"
#include "expr/codegen/ir_vectors.h"

namespace shadecast::emitted {

using namespace expr::codegen;

#include "geometry/local_ray-inl.h"
#include "geometry/ray_box-inl.h"

}  // namespace shadecast::emitted
