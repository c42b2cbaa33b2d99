// The marching formulas over values that emit IR, and the evaluations of a field that they need.
#pragma once

#include "expr/registers.h"
#include "sdf/march/march_emitter.h"

namespace shadecast::sdf::emitted {

#include "sdf/march/march_steps-inl.h"
// These need the steps.
#include "sdf/march/hit_refinement-inl.h"
#include "sdf/march/seams-inl.h"

// A field whose numbers write_field has put at `data`.
class FieldEmitter {
 public:
  FieldEmitter(const MarchedField& representative, bool force_interpreter, const Address& data);

  Floats evaluate(const Vec3<Floats>& point, Floats dilation) const;
  Dual evaluate_gradient(const Vec3<Floats>& point) const;
  SegmentSample evaluate_segment(const Vec3<Floats>& from, const Vec3<Floats>& to, Floats dilation) const;

  // At the ray's point at `t`, with the dilation there.
  Floats evaluate(const LocalRay& ray, Floats t) const;

  // The hit whose sign changed within `bracket`.
  SeamHit refine_hit(const LocalRay& ray, const MarchPosition& bracket) const;

  StepVariant get_step_variant(bool any_hit) const { return {any_hit, field.fuzzy}; }

  const MarchedField& field;
  const Record<MarchConstants> constants;
  const Address program_data;
  const bool is_interpreted, has_tree;  // see device_program.h

 private:
  template <class V>
  V emit_program(const std::vector<V>& inputs) const;
};

// The field's inputs over the bounding box of a segment.
std::vector<Interval> make_segment_inputs(const Vec3<Floats>& from, const Vec3<Floats>& to, Floats dilation);

}  // namespace shadecast::sdf::emitted
