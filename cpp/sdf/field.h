// A shape at one time and one set of parameters, compiled.
#pragma once

#include "base/cached.h"
#include "base/rows.h"
#include "sdf/march/march.h"
#include "sdf/shape.h"

namespace shadecast::sdf {

// The shape's outermost moves are kept out of the tapes and applied in double, so a shape far from the origin
// loses no precision, and one that is squashed marches at full speed.
struct Compiled {
  // The tape of `previous` is reused if only the values of parameters have changed.
  Compiled(const Shape& shape, Parameters values, bool for_rays, const Compiled* previous);

  Parameters parameters;
  Placement outer{Eigen::Affine3d::Identity(), 1};
  Lowered inner;
  expr::Program program;
};

// Exact values and normals at points.
class Sampler {
 public:
  Sampler(const Shape& shape, Parameters parameters, const Sampler* previous)
      : compiled_(shape, std::move(parameters), false, previous != nullptr ? &previous->compiled_ : nullptr) {
  }

  // Writes a value or a unit normal for each point, as floats or doubles like the points.
  void operator()(const Rows& points, int64_t count, bool normals, void* results) const;

 private:
  Compiled compiled_;
};

// The surface, for rays.
class Field final : public Geometry {
 public:
  Field(const Shape& shape, Parameters parameters, const Field* previous);

  void trace(const LocalRays& rays, const TraceOptions& options, LocalHits& hits) const override;
  void advance_cones(const LocalRays& cones, Column<float>& reach) const override;

  // Around the solid in the shape's own space; tighter than transforming `bounds`.
  Box shape_bounds() const;

  MarchedField marched_field() const;

  // The marched program, but with the right value far from the surface too.
  std::shared_ptr<const expr::Program> exact_program() const;

 private:
  Cached<expr::Program> exact_;
  Shape shape_;
  Compiled compiled_;
  std::shared_ptr<const FieldKernels> kernels_;  // null if the field is never compiled
};

}  // namespace shadecast::sdf
