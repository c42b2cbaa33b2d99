#include "light/clearance.h"

#include "base/simd.h"
#include "expr/interpreter.h"
#include "scene/scene.h"
#include "sdf/field.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "light/clearance.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

#include "light/clearance-inl.h"

// The distance to a box; infinite where it is out of reach or below the horizon, or there is no point.
bool distances_to(const PlainBox& box, const Surfaces& surfaces, float reach, Column<float>& distances) {
  const int lanes = padded(surfaces.count);
  Column3<float> low, high;
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < lanes; i += kDoubleLanes) {
      store(all_doubles(box.low[axis]) - load(surfaces.position[axis], i), low[axis], i);
      store(all_doubles(box.high[axis]) - load(surfaces.position[axis], i), high[axis], i);
    }
  }
  bool any = false;
  for (int i = 0; i < lanes; i += kLanes) {
    const Floats distance =
        compute_box_clearance(load3(low.data(), i), load3(high.data(), i), load3(surfaces.normal.data(), i));
    const Mask unused =
        hn::RebindMask(kFloats, load(surfaces.layers, i) == hn::Zero(hn::ScalableTag<uint32_t>()));
    const Mask matters = hn::AndNot(unused, distance < all(reach));
    store(hn::IfThenElse(matters, distance, all(kInfinity)), distances, i);
    any |= !hn::AllFalse(kFloats, matters);
  }
  return any;
}

// A field's own bound on the distance to it, at heights over the points.
class Gauge {
 public:
  Gauge(const sdf::Field& field, const LocalSpace& space, const Surfaces& surfaces)
      : program_(field.exact_program()),
        interpreter_(*program_),
        lanes_(padded(surfaces.count)),
        per_value_(static_cast<float>(1 / (field.marched_field().lipschitz * space.most_stretch))) {
    interpreter_.inputs()[sdf::kToleranceInput].fill(0);
    for (int axis = 0; axis < 3; ++axis) {
      const auto& row = space.local_from_world.rows[axis];
      const Vec3<Doubles> weights = broadcast3(row[0], row[1], row[2]);
      for (int i = 0; i < lanes_; i += kDoubleLanes) {
        const auto normal = [&](int index) HWY_ATTR { return load_doubles(surfaces.normal[index], i); };
        store(weights.dot(load3(surfaces.position.data(), i)) + all_doubles(row[3]), feet_[axis], i);
        store(weights.dot({normal(0), normal(1), normal(2)}), ups_[axis], i);
      }
    }
  }

  void measure(const Column<float>& heights, Column<float>& room) {
    for (int i = 0; i < lanes_; i += kLanes)
      store3(load3(ups_.data(), i) * load(heights, i) + load3(feet_.data(), i), interpreter_.inputs(), i);
    const Column<float>& value = interpreter_.run(lanes_);
    for (int i = 0; i < lanes_; i += kLanes) store(load(value, i) * all(per_value_), room, i);
  }

 private:
  std::shared_ptr<const expr::Program> program_;
  expr::Interpreter interpreter_;
  int lanes_;
  float per_value_;
  Column3<float> feet_, ups_;
};

// Widens the balls that a field's bounds leave, using its values. Returns whether any ray may still meet it.
bool widen(Gauge& gauge, const Surfaces& surfaces, float reach, float least_cosine, Clearance& own) {
  const int lanes = padded(surfaces.count);
  Column<float> heights{}, room;
  for (size_t round = 0; round < kBallRescalings.size(); ++round) {
    gauge.measure(heights, room);
    bool any_left = false;
    for (int i = 0; i < lanes; i += kLanes) {
      const EmptyBalls balls = widen_empty_balls(
          {load(own.radius, i), load(own.diameter, i), load(heights, i)}, load(room, i),
          all(kBallRescalings[round]), load(surfaces.footprint, i), all(reach), all(least_cosine));
      store(balls.radius, own.radius, i);
      store(balls.diameter, own.diameter, i);
      store(balls.height, heights, i);
      any_left |= !hn::AllTrue(kFloats, balls.radius == all(kInfinity));
    }
    if (!any_left) return false;
  }
  return true;
}

}  // namespace

PlainBox box_around(const Surfaces& surfaces, float reach) {
  PlainBox box{};
  for (int axis = 0; axis < 3; ++axis) {
    Doubles low = all_doubles(kInfinity), high = all_doubles(-kInfinity);
    for (int i = 0; i < padded(surfaces.count); i += kDoubleLanes) {
      low = at_most(low, load(surfaces.position[axis], i));
      high = at_least(high, load(surfaces.position[axis], i));
    }
    box.low[axis] = hn::GetLane(hn::MinOfLanes(kDoubles, low)) - reach;
    box.high[axis] = hn::GetLane(hn::MaxOfLanes(kDoubles, high)) + reach;
  }
  return box;
}

// Returns whether any ray may meet the object.
bool make_room_for(const Object& object, const Surfaces& surfaces, float reach, float least_cosine,
                   Clearance& clearance) {
  const PlainBox bounds = plain(object.bounds);
  Clearance own;
  if (!distances_to(bounds, surfaces, reach, own.radius)) return false;
  own.diameter.fill(0);
  const auto* field = dynamic_cast<const sdf::Field*>(&object.geometry());
  if (field != nullptr && std::isfinite(field->marched_field().lipschitz)) {
    Gauge gauge(*field, object.space(), surfaces);
    if (!widen(gauge, surfaces, reach, least_cosine, own)) return false;
  }
  for (int axis = 0; axis < 3; ++axis) {
    clearance.blockers.low[axis] = std::min(clearance.blockers.low[axis], bounds.low[axis]);
    clearance.blockers.high[axis] = std::max(clearance.blockers.high[axis], bounds.high[axis]);
  }
  for (int i = 0; i < padded(surfaces.count); i += kLanes) {
    const Floats radius = hn::Min(load(clearance.radius, i), load(own.radius, i)),
                 diameter = hn::Min(load(clearance.diameter, i),
                                    hn::IfThenElse(load(own.radius, i) < all(kInfinity),
                                                   load(own.diameter, i), all(kInfinity)));
    store(radius, clearance.radius, i);
    store(diameter, clearance.diameter, i);
  }
  return true;
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(box_around);
HWY_EXPORT(make_room_for);

void find_clearance(const Scene& scene, uint32_t layers, const Surfaces& surfaces, float reach,
                    float least_cosine, Clearance& clearance) {
  clearance.radius.fill(kInfinity);
  clearance.diameter.fill(kInfinity);
  clearance.blockers = {{kInfinity, kInfinity, kInfinity}, {-kInfinity, -kInfinity, -kInfinity}};
  const PlainBox near = HWY_DYNAMIC_DISPATCH(box_around)(surfaces, reach);
  // Among more objects than this, the rays' own way through the tree is quicker than asking each.
  int patience = 32;
  const auto may_matter = [&](const PlainBox& box) {
    bool meets = patience >= 0;
    for (int axis = 0; axis < 3; ++axis)
      meets &= box.low[axis] <= near.high[axis] && box.high[axis] >= near.low[axis];
    return meets;
  };
  scene.visit(may_matter, [&](int index) {
    const Object& object = scene.objects()[index];
    if (!object.casts_shadows_in(layers) || --patience < 0) return;
    if (HWY_DYNAMIC_DISPATCH(make_room_for)(object, surfaces, reach, least_cosine, clearance))
      clearance.objects.push_back(index);
  });
  if (patience >= 0) return;
  clearance.objects.clear();
  clearance.blockers = plain(everywhere());
  for (int i = 0; i < surfaces.count; ++i) {
    clearance.radius[i] = surfaces.layers[i] == 0 ? kInfinity : 0;
    clearance.diameter[i] = 0;
  }
}

}  // namespace shadecast
#endif
