#include "scene/field_points.h"

#include <cmath>

#include "expr/interpreter.h"
#include "sdf/march/seams.h"

namespace shadecast {
namespace {

using Eigen::Vector3d;

void place(const Object& object, const Column3<double>& points, LaneList lanes, int axis,
           Column<float>& local) {
  const PlainAffine& matrix = object.space().local_from_world;
  std::ranges::transform(lanes, local.begin(), [&](int i) {
    return static_cast<float>(matrix.point(axis, points[0][i], points[1][i], points[2][i]));
  });
  std::fill(local.begin() + std::ssize(lanes), local.begin() + padded(static_cast<int>(lanes.size())),
            local[0]);
}

}  // namespace

FieldPoints::FieldPoints(const Object& object, int index)
    : object_(object),
      index_(index),
      field_(dynamic_cast<const sdf::Field&>(object.geometry()).marched_field()),
      program_(dynamic_cast<const sdf::Field&>(object.geometry()).exact_program()) {}

void FieldPoints::find_values(const Column3<double>& points, LaneList lanes, Column<float>& values) const {
  expr::Interpreter interpreter(*program_);
  Column3<float> local;
  for (int axis = 0; axis < 3; ++axis) place(object_, points, lanes, axis, local[axis]);
  const int count = static_cast<int>(lanes.size());
  for (int axis = 0; axis < 3; ++axis)
    std::copy_n(local[axis].begin(), padded(count), interpreter.inputs()[axis].begin());
  interpreter.inputs()[sdf::kToleranceInput].fill(0);
  const Column<float>& found = interpreter.run(count);
  const Column<float> value_errors = sdf::get_value_errors(field_, local, count);
  std::optional<sdf::Neighborhoods> around;
  for (int k = 0; k < count; ++k) {
    values[lanes[k]] = found[k];
    if (!(std::abs(found[k]) <= value_errors[k])) continue;
    if (!around) around = sdf::probe_neighborhoods(field_, local, count);
    if (around->is_in_seam(k)) values[lanes[k]] = -std::numeric_limits<float>::min();
    if (around->is_on_flush_cut(k)) values[lanes[k]] = 0;
  }
}

void FieldPoints::find_slopes(const Column3<double>& points, LaneList lanes,
                              std::span<Slope, kBatch> slopes) const {
  const LocalSpace& space = object_.space();
  expr::GradientInterpreter interpreter(*program_);
  Column<float> sizes{};
  for (int axis = 0; axis < 3; ++axis) {
    place(object_, points, lanes, axis, interpreter.coordinate(axis));
    for (size_t k = 0; k < lanes.size(); ++k)
      sizes[k] = std::max(sizes[k], std::abs(interpreter.coordinate(axis)[k]));
  }
  const expr::DualColumn& found = interpreter.run(static_cast<int>(lanes.size()));
  const Eigen::Matrix3d back =
      Eigen::Matrix<double, 4, 3>::Map(space.local_from_world.rows[0].data()).topRows<3>();
  for (int k = 0; k < std::ssize(lanes); ++k) {
    // At a sphere's centre there is no gradient, and any way is as good as another.
    const Vector3d own = vector_at(found.slope, k), local = own.norm() > 0 ? own : Vector3d::UnitY(),
                   gradient = back * local;
    const double inverse = 1 / gradient.norm();
    const double rounding = 1e-15 * vector_at(points, lanes[k]).lpNorm<1>();
    slopes[lanes[k]] = {found.value[k] * inverse, gradient * inverse,
                        kRelativeNoise * (sizes[k] + field_.least_size) * local.norm() * inverse + rounding};
  }
}

}  // namespace shadecast
