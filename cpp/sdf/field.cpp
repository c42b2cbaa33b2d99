#include "sdf/field.h"

#include "expr/cells.h"
#include "sdf/march/field_kernels.h"
#include "sdf/sample.h"
#include "sdf/survey.h"

namespace shadecast::sdf {
namespace {

Site root_site(bool for_rays, const Parameters& parameters) {
  return {expr::make_input_point(), for_rays ? Expr::input(kToleranceInput) : 0, Eigen::Affine3d::Identity(),
          &parameters};
}

// Gathers the moves around a shape into `outer`, and returns what they move.
const Node& unwrap(const Node* node, const Parameters& parameters, Placement& outer) {
  while (const std::optional<Placement> placement = node->placement(parameters)) {
    outer = {placement->part_from_parent * outer.part_from_parent,
             placement->value_scale * outer.value_scale};
    node = node->recipe().parts.front().get();
  }
  return *node;
}

expr::Territory territory_of(const Lowered& inner) {
  const Box bounds = inner.extent.box();
  const Box detail = is_finite(bounds) ? bounds : inner.focus;
  expr::Territory territory;
  if (!detail.isEmpty() && is_finite(detail)) {
    Eigen::Map<Eigen::Vector3f>(territory.centre.data()) = detail.center().cast<float>();
    territory.radius = static_cast<float>(0.501 * detail.sizes().maxCoeff());
    territory.bounded = is_finite(bounds);
  }
  return territory;
}

}  // namespace

Compiled::Compiled(const Shape& shape, Parameters values, bool for_rays, const Compiled* previous)
    : parameters(std::move(values)),
      inner(lower(unwrap(shape.get(), parameters, outer), root_site(for_rays, parameters))),
      program(previous != nullptr && previous->inner.value == inner.value
                  ? previous->program.tape
                  : std::make_shared<expr::Tape>(inner.value),
              parameters) {
  expr::Territory territory = territory_of(inner);
  if (for_rays) territory.marched_slope = static_cast<float>(inner.lipschitz);
  territory.opaque = inner.fuzzy;
  program.cells = expr::Cells::worthwhile(program, territory);
}

void Sampler::operator()(const Rows& points, int64_t count, bool normals, void* results) const {
  sample({compiled_.program, plain(compiled_.outer.part_from_parent), compiled_.outer.value_scale, points,
          normals, results},
         count);
}

Field::Field(const Shape& shape, Parameters parameters, const Field* previous)
    : shape_(shape),
      compiled_(shape, std::move(parameters), true, previous != nullptr ? &previous->compiled_ : nullptr) {
  const Lowered& inner = compiled_.inner;
  local_from_object = compiled_.outer.part_from_parent;
  bounds = inner.extent.box();
  if (inner.loose && !bounds.isEmpty() && !is_finite(bounds))
    bounds = search_bounds(compiled_.program, bounds);
  focus = is_finite(bounds) ? bounds : inner.focus.intersection(bounds);
  feature = std::isinf(inner.feature) && !focus.isEmpty() ? focus.diagonal().norm() : inner.feature;
  marched = true;
  kernels_ = FieldKernels::create(marched_field());
}

MarchedField Field::marched_field() const {
  return {compiled_.program, static_cast<float>(compiled_.inner.lipschitz),
          static_cast<float>(std::isfinite(feature) ? feature / 4 : 1e-6), compiled_.inner.fuzzy,
          kernels_.get()};
}

std::shared_ptr<const expr::Program> Field::exact_program() const {
  if (auto known = exact_.get()) return known;
  auto program = std::make_shared<expr::Program>(compiled_.program.tape, compiled_.parameters);
  program->cells = expr::Cells::worthwhile(*program, territory_of(compiled_.inner));
  exact_.set(program);
  return program;
}

void Field::trace(const LocalRays& rays, const TraceOptions& options, LocalHits& hits) const {
  march_rays(marched_field(), rays, options, hits);
}

void Field::advance_cones(const LocalRays& cones, Column<float>& reach) const {
  march_cones(marched_field(), cones, reach);
}

Box Field::shape_bounds() const {
  const Box box = transformed(local_from_object.inverse(), bounds);
  if (local_from_object.linear().isDiagonal(0)) return box;
  return box.intersection(lower(*shape_, root_site(true, compiled_.parameters)).extent.box());
}

}  // namespace shadecast::sdf
