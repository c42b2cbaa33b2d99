// A placed field, as seen from a batch of points.
#pragma once

#include "scene/contacts.h"
#include "sdf/field.h"

namespace shadecast {

// The field's tangent plane at a point, in the world.
struct Slope {
  double height;           // above the plane; NaN where there is none
  Eigen::Vector3d normal;  // of unit length
  double noise;            // heights within this are rounding
};

class FieldPoints {
 public:
  FieldPoints(const Object& object, int index);

  // These read and write only the listed lanes.
  void find_values(const Column3<double>& points, LaneList lanes, Column<float>& values) const;
  void find_slopes(const Column3<double>& points, LaneList lanes, std::span<Slope, kBatch> slopes) const;

  // Lowers `distance`, and sets the rest, where the surface has a nearer point.
  void find_nearest(const Column3<double>& points, LaneList lanes, Column<double>& distance,
                    Contact* contacts, FieldContact* on_fields) const;

 private:
  class Search;

  const Object& object_;
  int index_;
  sdf::MarchedField field_;
  std::shared_ptr<const expr::Program> program_;
};

}  // namespace shadecast
