// Finds where a batch of rays first crosses a field's zero.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/local_rays.h"
#include "expr/tape.h"

namespace shadecast::sdf {

inline constexpr int kToleranceInput = 3;  // after x, y and z
inline constexpr int kMaxConeSteps = 256;

// The numbers that the marching formulas read.
struct MarchConstants {
  float inverse_lipschitz;
  float least_size;
  float seam_clearance;     // the offset of a retraced ray, per unit of rounding error
  float probe_scale;        // the Lipschitz bound, or 1 if there is none
  float value_error_scale;  // the Lipschitz bound, or 0 if there is none
};

class FieldKernels;

struct MarchedField {
  const expr::Program& program;
  float lipschitz;   // infinite if the value says nothing about distance
  float least_size;  // rounding near the origin is that of coordinates this large
  bool fuzzy;        // the value reads the tolerance, by which it dilates the surface

  const FieldKernels* kernels = nullptr;  // null if the field is never compiled

  bool is_distance_bound() const { return std::isfinite(lipschitz); }
  MarchConstants get_constants() const {
    return {1 / lipschitz, least_size, 24 * std::max(lipschitz, 1.0F), is_distance_bound() ? lipschitz : 1,
            is_distance_bound() ? lipschitz : 0};
  }
};

// Rays must start at t = 0. One that starts inside the solid hits on its way out.
void march_rays(const MarchedField& field, const LocalRays& rays, const TraceOptions& options,
                LocalHits& hits);

// How far each cone can go without touching the surface; infinity if it never does.
void march_cones(const MarchedField& field, const LocalRays& cones, Column<float>& reach);

}  // namespace shadecast::sdf
