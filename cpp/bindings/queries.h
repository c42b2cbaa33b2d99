// The part of the scene submodule that answers ray and point queries.
#pragma once

#include "bindings/bindings.h"

namespace shadecast::bindings {

void bind_queries(py::module_ module);

}  // namespace shadecast::bindings
