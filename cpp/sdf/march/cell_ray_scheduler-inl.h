// Schedules the rays of a pruned field: the rays in one cell go on until they leave it, and the others wait.
// Taking the rearmost ray's cell each time keeps a bundle together. Highway includes this once for each
// target.
#if defined(SHADECAST_SDF_MARCH_CELL_RAY_SCHEDULER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SDF_MARCH_CELL_RAY_SCHEDULER_INL_H
#undef SHADECAST_SDF_MARCH_CELL_RAY_SCHEDULER_INL_H
#else
#define SHADECAST_SDF_MARCH_CELL_RAY_SCHEDULER_INL_H
#endif

#include "expr/cells.h"
#include "sdf/march/ray_scheduler-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {

// To a stepper it looks like a RayScheduler, whose vectors are those with a ray in the current cell.
template <int kColumns>
class CellRayScheduler {
 public:
  struct Vector : RayVector {
    Mask mask;  // the active rays that are in the cell
    float longest_step;
    bool is_last_step;

    HWY_INLINE void set(int column, Floats value) const { update(mask, value, columns[column], lane); }
    HWY_INLINE Mask is_active() const { return mask; }
    HWY_INLINE Mask is_new() const { return get(kSteps) == all(0); }
    HWY_INLINE Floats clamp_stride(Floats stride) const { return at_most(stride, get(kExit) - get(kT)); }
    // A relaxed step must be checked in the same visit to the cell.
    HWY_INLINE Floats filter_relaxed_step(Floats step) const {
      return hn::IfThenElseZero(step < (is_last_step ? all(0) : get(kExit) - get(kT)), step);
    }
    HWY_INLINE Floats clamp_distance(Floats distance) const {
      return hn::IfThenElse(distance > all(longest_step), all(longest_step), distance);
    }
  };

  CellRayScheduler(const expr::Program& program, const LocalRays& rays)
      : program_(program), rays_(rays), total_(padded(rays.count)) {
    for (int i = 0; i < total_; i += kLanes) {
      const Mask active = initialize_lanes(rays, i, columns_.data());
      const Vec3<Floats> direction = load3(rays.direction.data(), i);
      store3(invert_direction(choose(active, direction, broadcast3(1.0F, 1.0F, 1.0F)), all(1)),
             &columns_[kInverse], i);
      store(compute_fused_dot(load3(rays.origin.data(), i), direction), columns_[kOriginDepth], i);
      store(all(0), columns_[kSteps], i);
      for (int column = kSharedColumns; column < kColumns; ++column) store(all(0), columns_[column], i);
      if (!hn::AllFalse(kFloats, active)) unfinished_[unfinished_count_++] = i;
    }
  }

  int get_lane_count() const { return count_; }
  template <class Register>
  HWY_INLINE void run_code(Register* registers, const expr::Program& program) const {
    if constexpr (std::is_same_v<Register, Column<float>>) {
      if (patch_->kernel != nullptr && patch_->kernel->run(patch_->code, registers, program, count_)) return;
    }
    expr::run_code(patch_->code, registers, program, count_);
  }
  HWY_INLINE Vector get_vector(int lane) {
    const Slot& slot = present_[static_cast<unsigned>(lane) / kLanes];
    return {{rays_, columns_.data(), slot.lane}, slot.mask, patch_->longest_step, last_step_};
  }
  static HWY_INLINE Floats get_ray_indices(const Vector& vector) {
    return hn::Iota(kFloats, 0) + all(static_cast<float>(vector.lane));
  }

  HWY_INLINE void apply_step(int lane, const Vector& vector, StepResult step, int /*step_index*/) {
    const Floats exit = vector.get(kExit), step_count = vector.get(kSteps) + all(1);
    const Mask leaves = step.position.t >= exit;
    step.in_range = hn::Or(step.in_range, hn::And(leaves, exit <= get_max_t(vector.lane)));
    const Floats status = get_step_status(step, step_count);
    const Mask active = status == all(0), exhausted = hn::And(active, step_count >= all(max_steps_));
    vector.set(kStatus, hn::IfThenElse(exhausted, all(kExhausted), status));
    vector.set(kSteps, step_count);
    vector.set(kT, hn::IfThenElse(leaves, exit, step.position.t));
    vector.set(kLastT, step.position.last_t);
    present_[lane / kLanes].mask = hn::And(vector.mask, hn::AndNot(hn::Or(leaves, exhausted), active));
  }

  // Calls stepper.step(step_index), counting from 0 in each cell.
  template <class Stepper>
  void march(Stepper& stepper, int max_steps, MarchResult& result) {
    constexpr int kStepsPerLookup = 8;  // long code is left as soon as a smaller cell will do
    max_steps_ = static_cast<float>(max_steps);
    for (int visit = 1; enter_next_cell(); ++visit) {
      if (visit % 16 == 0) checkpoint();
      const int steps =
          patch_->code.size() > 4 * expr::Cells::kShortPatch ? kStepsPerLookup : 8 * kStepsPerLookup;
      for (int step = 0; step < steps && count_ > 0 && !cross_if_empty(); ++step) {
        last_step_ = step + 1 == steps;
        stepper.step(step);
        drop_exited_vectors();
      }
    }
    for (int i = 0; i < total_; i += kLanes) {
      const Floats status = load(columns_[kStatus], i);
      store(load(columns_[kT], i), result.t, i);
      store(load(columns_[kLastT], i), result.last_t, i);
      store(hn::IfThenZeroElse(status == all(kExhausted), status), result.status, i);
    }
  }

 private:
  enum : int { kInverse = kColumns, kOriginDepth = kInverse + 3, kSteps, kExit, kAllColumns };
  static constexpr float kExhausted = 0.5F;

  struct Slot {
    Mask mask;  // the rays that are in the cell
    int lane;
  };

  HWY_INLINE Floats get(int column, ptrdiff_t lane) const { return load(columns_[column], lane); }
  HWY_INLINE Mask is_unfinished(int lane) const { return get(kStatus, lane) == all(0); }
  HWY_INLINE Floats get_radius(ptrdiff_t lane, Floats t) const {
    return get_ray_tolerance(load_ray(rays_, lane), t);
  }
  HWY_INLINE Floats get_max_t(ptrdiff_t lane) const {
    return load(rays_.end, lane) + get_radius(lane, get(kT, lane));
  }

  // Which rays can go on in the patch, with clearance around them for their tolerance or their cone, and how
  // far.
  HWY_INLINE Mask clip_to_patch(const expr::Patch& patch, int lane, Floats& exit) const {
    exit = all(kInfinity);
    if (patch.whole) return is_unfinished(lane);
    const Floats t = get(kT, lane), clearance = get_radius(lane, t + all(patch.longest_stay));
    const Vec3<Floats> margin{clearance, clearance, clearance};
    const RaySpan<Floats> span =
        clip_to_box({t, t + all(patch.longest_stay)}, make_record(patch.low).get() + margin,
                    make_record(patch.high).get() - margin, load3(rays_.origin.data(), lane),
                    load3(&columns_[kInverse], lane));
    exit = span.exit;
    return hn::And(hn::And(is_unfinished(lane), clearance <= all(patch.high[3])),
                   hn::And(span.enter == t, exit > t + clearance));
  }

  bool enter_next_cell() {
    Floats rearmost = all(kInfinity), rearmost_lanes = all(0);
    int kept = 0;
    for (int i = 0; i < unfinished_count_; ++i) {
      const int lane = unfinished_[kept] = unfinished_[i];
      const Mask live = is_unfinished(lane);
      kept += hn::AllFalse(kFloats, live) ? 0 : 1;
      const Floats progress = at_most(all(1e30F), get(kOriginDepth, lane) + get(kT, lane));
      const Mask behind = hn::And(live, progress < rearmost);
      rearmost = hn::IfThenElse(behind, progress, rearmost);
      rearmost_lanes = hn::IfThenElse(behind, all(static_cast<float>(lane)), rearmost_lanes);
    }
    unfinished_count_ = kept;
    if (kept == 0) return false;

    const auto first = hn::FindFirstTrue(kFloats, rearmost == hn::MinOfLanes(kFloats, rearmost));
    const Mask leader = hn::Iota(kFloats, 0) == all(static_cast<float>(first));
    HWY_ALIGN std::array<float, kLanes> lanes;
    hn::Store(rearmost_lanes, kFloats, lanes.data());
    const auto lane = static_cast<int>(lanes[first]);
    const auto ray = lane + first;
    expr::Cells::Point point;
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = rays_.origin[axis][ray] + columns_[kT][ray] * rays_.direction[axis][ray];
    Floats exit;
    patch_ = &program_.cells->cheapest(program_, point, [&](const expr::Patch& patch) HWY_ATTR {
      const Mask inside = clip_to_patch(patch, lane, exit);
      return hn::AllFalse(kFloats, hn::And(inside, leader)) ? 0 : hn::CountTrue(kFloats, inside);
    });

    int count = 0;
    for (int i = 0; i < kept; ++i) {
      const Mask inside = clip_to_patch(*patch_, unfinished_[i], exit);
      store(exit, columns_[kExit], unfinished_[i]);
      present_[count] = {inside, unfinished_[i]};
      count += hn::AllFalse(kFloats, inside) ? 0 : 1;
    }
    count_ = count * kLanes;
    return true;
  }

  // Only a ray's first step must be taken there, to learn which side it starts on.
  bool cross_if_empty() {
    if (!patch_->empty) return false;
    for (int i = 0; i < count_; i += kLanes) {
      if (!hn::AllFalse(kFloats, hn::And(get_vector(i).is_new(), get_vector(i).mask))) return false;
    }
    for (int i = 0; i < count_; i += kLanes) {
      const Vector rays = get_vector(i);
      rays.set(kStatus,
               hn::IfThenZeroElse(rays.get(kExit) <= get_max_t(rays.lane), all(-1) - rays.get(kSteps)));
      rays.set(kT, rays.get(kExit));
    }
    return true;
  }

  void drop_exited_vectors() {
    int kept = 0;
    for (int i = 0; i < count_ / kLanes; ++i) {
      const Slot each = present_[kept] = present_[i];
      kept += hn::AllFalse(kFloats, each.mask) ? 0 : 1;
    }
    count_ = kept * kLanes;
  }

  const expr::Program& program_;
  const LocalRays& rays_;
  const expr::Patch* patch_ = nullptr;
  std::array<Column<float>, kAllColumns> columns_;
  std::array<Slot, kBatch / kLanes> present_;
  std::array<int, kBatch / kLanes>
      unfinished_;  // the first lane of each vector that may still have a ray going
  int total_, count_ = 0, unfinished_count_ = 0;
  bool last_step_ = false;
  float max_steps_ = 0;
};

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
