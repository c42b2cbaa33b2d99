// surface_attributes-inl.h for one lane.
#pragma once

#include <array>

#include "base/scalar.h"

namespace shadecast::scalar {

#include "material/surface_attributes-inl.h"

}  // namespace shadecast::scalar
