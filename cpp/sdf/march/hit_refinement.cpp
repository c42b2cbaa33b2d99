#include "sdf/march/hit_refinement.h"

#include "base/simd.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/march/hit_refinement.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "sdf/march/simd_march-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {
namespace {

// Some of the vectors that have a hit, packed for the interpreter.
class HitVectors {
 public:
  HitVectors(const MarchedField& field, const LocalRays& rays)
      : field_(field), rays_(rays), gradients_(field.program) {}

  // Takes vectors from `lane` on, up to `capacity` lanes. Returns the first lane that it has not looked at.
  int collect(const MarchResult& result, const LocalHits& hits, int lane, int capacity) {
    count_ = 0;
    for (const int end = padded(rays_.count); lane < end && count_ < capacity; lane += kLanes) {
      const Mask hit = load(hits.t, lane) < all(kInfinity);
      if (hn::AllFalse(kFloats, hit)) continue;
      first_lanes_[count_ / kLanes] = lane;
      store(hn::IfThenZeroElse(hit, all(1)), idle_, count_);
      set_bracket(count_, {hn::IfThenElseZero(hit, load(result.t, lane)),
                           hn::IfThenElseZero(hit, load(result.last_t, lane))});
      count_ += kLanes;
    }
    return lane;
  }

  void refine(bool details, LocalHits& hits) {
    if (count_ == 0) return;

    const bool bisects = !field_.is_distance_bound();
    if (bisects) bisect();
    Column<float> residuals;
    const expr::DualColumn& at_t = evaluate_gradients(t_);
    for (int i = 0; i < count_; i += kLanes) {
      const RefinedHit hit = step_from(t_, at_t, i);
      store_hit(hit, i, hits);
      store(hit.residual, residuals, i);
      if (details)
        store(get_hit_error(make_record(constants_), get_ray(i), load(t_, i)), hits.error, get_lane(i));
    }
    if (!bisects) return;
    const expr::DualColumn& at_last_t = evaluate_gradients(last_t_);
    for (int i = 0; i < count_; i += kLanes) {
      const RefinedHit first{load(hits.t, get_lane(i)), load3(hits.normal.data(), get_lane(i)),
                             load(residuals, i)};
      store_hit(choose_refined_hit(first, step_from(last_t_, at_last_t, i)), i, hits);
    }
  }

 private:
  HWY_INLINE int get_lane(int i) const { return first_lanes_[i / kLanes]; }
  HWY_INLINE LocalRay get_ray(int i) const { return load_ray(rays_, get_lane(i)); }
  HWY_INLINE MarchPosition get_bracket(int i) const { return {load(t_, i), load(last_t_, i)}; }
  HWY_INLINE void set_bracket(int i, const MarchPosition& bracket) {
    store(bracket.t, t_, i);
    store(bracket.last_t, last_t_, i);
  }

  HWY_INLINE RefinedHit step_from(const Column<float>& t, const expr::DualColumn& field, int i) const {
    return take_newton_step(field_.fuzzy, make_record(constants_), get_ray(i), get_bracket(i), load(t, i),
                            load(field.value, i), load3(field.slope.data(), i));
  }

  HWY_INLINE void store_hit(const RefinedHit& hit, int i, LocalHits& hits) const {
    update(load(idle_, i) == all(0), hit.t, hits.t, get_lane(i));
    store3(hit.normal, hits.normal.data(), get_lane(i));
  }

  const expr::DualColumn& evaluate_gradients(const Column<float>& t) {
    for (int i = 0; i < count_; i += kLanes) {
      const Vec3<Floats> point = get_ray_point(get_ray(i), load(t, i));
      store(point.x, gradients_.coordinate(0), i);
      store(point.y, gradients_.coordinate(1), i);
      store(point.z, gradients_.coordinate(2), i);
    }
    for (int axis = 0; axis < 3; ++axis) pad_column(gradients_.coordinate(axis), count_);
    return gradients_.run(count_, &idle_);
  }

  HWY_NOINLINE void bisect() {
    expr::Interpreter interpreter(field_.program);
    Column<float>* inputs = interpreter.inputs();
    Column<float> crossed_values;
    for (int round = -1; round < kBisectionCount; ++round) {
      for (int i = 0; i < count_; i += kLanes) {
        const Floats t = round < 0 ? load(t_, i) : get_midpoint(get_bracket(i));
        store3(get_ray_point(get_ray(i), t), inputs, i);
        store(get_dilation(get_ray(i), t), inputs[kToleranceInput], i);
      }
      for (int input = 0; input < expr::Tape::kInputs; ++input) pad_column(inputs[input], count_);
      const Column<float>& values = interpreter.run(count_, &idle_);
      if (round < 0) crossed_values = values;
      for (int i = 0; round >= 0 && i < count_; i += kLanes)
        set_bracket(i, bisect_bracket(get_bracket(i), load(values, i), load(crossed_values, i)));
    }
  }

  const MarchedField& field_;
  const MarchConstants constants_ = field_.get_constants();
  const LocalRays& rays_;
  expr::GradientInterpreter gradients_;
  Column<float> t_, last_t_, idle_;
  std::array<int, kBatch / kLanes> first_lanes_;
  int count_ = 0;
};

}  // namespace

void refine_batch(const MarchedField& field, const LocalRays& rays, const MarchResult& result, bool details,
                  LocalHits& hits) {
  // Seeding a lane's derivatives takes as long as a short tape does, so such a tape reuses a few lanes.
  const bool is_short = !field.program.cells && field.program.tape->instructions.size() <= 64;
  HitVectors vectors(field, rays);
  for (int lane = 0; lane < padded(rays.count);) {
    lane = vectors.collect(result, hits, lane, is_short ? kBatch / 4 : kBatch);
    vectors.refine(details, hits);
  }
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {

HWY_EXPORT(refine_batch);

void refine_hits(const MarchedField& field, const LocalRays& rays, const MarchResult& result, bool details,
                 LocalHits& hits) {
  HWY_DYNAMIC_DISPATCH(refine_batch)(field, rays, result, details, hits);
}

}  // namespace shadecast::sdf
#endif
