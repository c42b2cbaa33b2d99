// A mesh's signed distance, as a function that a graph can call.
#pragma once

#include "expr/function.h"
#include "mesh/triangles.h"

namespace shadecast::mesh {

// Nearer than this, the gradient is the face's normal.
inline constexpr double kOnSurfaceDistance = 1e-12;

// Points and distances are in the mesh's local space. It is exact, and continuous if the mesh is closed.
class Distance final : public expr::Lookup {
 public:
  explicit Distance(std::shared_ptr<const Triangles> triangles);

  void sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const override;

  using Lookup::run;
  void run(const expr::IntervalColumn* in, expr::IntervalColumn* out, int count) const override;

  bool can_emit(expr::codegen::Target target) const override;
  std::string get_structure() const override { return "mesh distance"; }
  size_t get_sample_record_size() const override;
  void write_sample_record(const Owner& owner, expr::codegen::DataWriter& writer) const override;
  EmittedValues emit_sample(const expr::codegen::Address& record, const EmittedValues& in,
                            EmittedValues* partials) const override;
  using Lookup::emit;
  EmittedIntervals emit(const expr::codegen::Address& record, const EmittedIntervals& in) const override;

  const std::shared_ptr<const Triangles>& triangles() const { return triangles_; }
  LocalFrame frame() const { return LocalFrame(triangles_->bounds()); }
  Box local_bounds() const { return transformed(frame().local_from_object(), triangles_->bounds()); }

 private:
  std::shared_ptr<const Triangles> triangles_;
  std::shared_ptr<const PointTree> tree_;
};

}  // namespace shadecast::mesh
