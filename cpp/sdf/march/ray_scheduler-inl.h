// Schedules the rays of a field that is marched as a whole: steps every vector that has an active ray, and
// compacts the lanes as rays finish. Highway includes this once for each target.
#if defined(SHADECAST_SDF_MARCH_RAY_SCHEDULER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SDF_MARCH_RAY_SCHEDULER_INL_H
#undef SHADECAST_SDF_MARCH_RAY_SCHEDULER_INL_H
#else
#define SHADECAST_SDF_MARCH_RAY_SCHEDULER_INL_H
#endif

#include "base/threads.h"
#include "expr/interpreter.h"
#include "sdf/march/batch_kernel.h"
#include "sdf/march/simd_march-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {

// Fills in one vector of the shared columns, and returns the lanes that have a ray.
HWY_INLINE Mask initialize_lanes(const LocalRays& rays, int lane, Column<float>* columns) {
  const Mask active = load(rays.end, lane) >= all(0);
  const MarchPosition position = make_start_position(load_ray(rays, lane));
  store(position.t, columns[kT], lane);
  store(position.last_t, columns[kLastT], lane);
  store(hn::IfThenZeroElse(active, all(-1)), columns[kStatus], lane);
  return active;
}

// One vector of rays, with their state.
struct RayVector {
  const LocalRays& rays;
  Column<float>* columns;
  ptrdiff_t lane;

  HWY_INLINE Floats get(int column) const { return load(columns[column], lane); }
  HWY_INLINE LocalRay get_ray() const { return load_ray(rays, lane); }
  HWY_INLINE MarchPosition get_position() const { return {get(kT), get(kLastT)}; }
};

// A stepper sees the vectors that have an active ray, numbered from 0.
template <int kColumns>
class RayScheduler {
 public:
  struct Vector : RayVector, NoCellLimits {
    HWY_INLINE void set(int column, Floats value) const { store(value, columns[column], lane); }
    HWY_INLINE Mask is_active() const { return get(kStatus) == all(0); }

    // These matter in a CellRayScheduler. is_new() is for step 0.
    static HWY_INLINE Mask is_new() { return hn::FirstN(kFloats, kLanes); }
    static HWY_INLINE Floats clamp_stride(Floats stride) { return stride; }
  };

  RayScheduler(const expr::Program& program, const LocalRays& rays)
      : code_(program.tape->instructions), rays_(&rays), count_(padded(rays.count)) {}

  int get_lane_count() const { return count_; }
  template <class Register>
  HWY_INLINE void run_code(Register* registers, const expr::Program& program) const {
    expr::run_code(code_, registers, program, count_);
  }
  HWY_INLINE Vector get_vector(int lane) {
    return {{*rays_, columns_.data(), first_lanes_[static_cast<unsigned>(lane) / kLanes]}, {}};
  }

  // Moves one vector's active rays, and ends those that hit or miss. A step does this to each vector in turn.
  HWY_INLINE void apply_step(int lane, const Vector& vector, const StepResult& step, int step_index) {
    const Mask active = vector.is_active();
    update(active, get_step_status(step, all(static_cast<float>(step_index + 1))), columns_[kStatus],
           vector.lane);
    update(active, step.position.t, columns_[kT], vector.lane);
    update(active, step.position.last_t, columns_[kLastT], vector.lane);
    count_active_lanes(lane, hn::And(active, hn::AndNot(step.hit, step.in_range)));
  }

  // Calls stepper.step(step_index) until no ray is active.
  template <class Stepper>
  void march(Stepper& stepper, int max_steps, MarchResult& result) {
    for (int i = 0, count = count_; i < count; i += kLanes) {
      first_lanes_[i / kLanes] = i;
      count_active_lanes(i, initialize_lanes(*rays_, i, columns_.data()));
    }
    drop_finished_vectors();
    const int64_t step_cost = Stepper::kCost * (2 * std::ssize(code_) + 20);  // in instructions a vector
    // Compaction pays once idle lanes have cost as much as it does.
    constexpr int64_t kCompactionCost = 3 * (kColumns + 10);
    int64_t idle_cost = 0;
    for (int step = 0; step < max_steps && active_count_ > 0; ++step) {
      if (step % 64 == 63) checkpoint();
      idle_cost += std::max(0, count_ - padded(active_count_)) * step_cost;
      if (2 * idle_cost > count_ * kCompactionCost) {
        write_result(result);
        compact_lanes();
        idle_cost = 0;
      }
      stepper.step(step);
      drop_finished_vectors();
    }
    write_result(result);
  }

  // The same by a compiled loop. Returns false if that cannot march these rays.
  bool march_compiled(MarchLoopFunction march_loop, const std::byte* field_data, int max_steps,
                      MarchResult& result) {
    // In instructions, a compiled step takes about 50 beside the field's, and compaction about 150.
    const auto compaction_cost = static_cast<int32_t>(int64_t{16} * 150 / (std::ssize(code_) + 50));
    MarchLoopArguments arguments{field_data, rays_, columns_.data(), max_steps, compaction_cost, 0, 0};
    for (int i = 0; i < count_; i += kLanes) {
      const bool active = !hn::AllFalse(kFloats, load(rays_->end, i) >= all(0));
      arguments.active_vectors |= uint64_t{active} << (i / kLanes);
      store(all(-1), columns_[kStatus], i);
    }
    while (march_loop(&arguments) != 0) {
      write_result(result);
      if (arguments.active_vectors == 0 || arguments.step_index >= max_steps) return true;
      count_ = 0;
      for (uint64_t bits = arguments.active_vectors; bits != 0; bits &= bits - 1, count_ += kLanes)
        first_lanes_[count_ / kLanes] = std::countr_zero(bits) * kLanes;
      compact_lanes();
      arguments.rays = rays_;
      arguments.active_vectors = (uint64_t{1} << (count_ / kLanes)) - 1;
    }
    return false;
  }

  // The index of each of a vector's rays among those given.
  HWY_INLINE Floats get_ray_indices(const Vector& vector) const {
    return compacted_count_ > 0 ? load(ray_indices_, vector.lane)
                                : hn::Iota(kFloats, 0) + all(static_cast<float>(vector.lane));
  }

 private:
  HWY_INLINE void count_active_lanes(int lane, Mask active) {
    active_counts_[static_cast<unsigned>(lane) / kLanes] = static_cast<int>(hn::CountTrue(kFloats, active));
  }

  HWY_INLINE void drop_finished_vectors() {
    int kept = 0;
    auto total = hn::Zero(kInts);
    for (int i = 0, count = count_ / kLanes; i < count; i += kLanes) {
      const auto counts =
          hn::IfThenElseZero(hn::FirstN(kInts, count - i), hn::Load(kInts, &active_counts_[i]));
      kept += static_cast<int>(hn::CompressStore(hn::Load(kInts, &first_lanes_[i]), counts > hn::Zero(kInts),
                                                 kInts, &first_lanes_[kept]));
      total += counts;
    }
    active_count_ = hn::GetLane(hn::SumOfLanes(kInts, total));
    count_ = kept * kLanes;
  }

  void write_result(MarchResult& result) const {
    for (int i = 0, count = compacted_count_ == 0 ? padded(rays_->count) : 0; i < count; i += kLanes) {
      store(load(columns_[kT], i), result.t, i);
      store(load(columns_[kLastT], i), result.last_t, i);
      store(load(columns_[kStatus], i), result.status, i);
    }
    for (int i = 0; i < compacted_count_; ++i) {
      const auto ray = static_cast<int>(ray_indices_[i]);
      result.t[ray] = columns_[kT][i];
      result.last_t[ray] = columns_[kLastT][i];
      result.status[ray] = columns_[kStatus][i];
    }
  }

  void compact_lanes() {
    size_t kept = 0;
    for (int i = 0; i < count_; i += kLanes) {
      const Vector vector = get_vector(i);
      const LocalRay ray = vector.get_ray();
      const Mask active = vector.is_active();
      const auto move = [&](Floats values, Column<float>& to)
                            HWY_ATTR { hn::StoreU(hn::Compress(values, active), kFloats, &to[kept]); };
      move(get_ray_indices(vector), ray_indices_);
#pragma GCC unroll 3
      for (int axis = 0; axis < 3; ++axis) {
        move(ray.origin[axis], compacted_.origin[axis]);
        move(ray.direction[axis], compacted_.direction[axis]);
      }
      move(ray.end, compacted_.end);
      move(ray.skipped_distance, compacted_.lead);
      move(ray.tolerance, compacted_.tolerance);
#pragma GCC unroll 16
      for (int column = 0; column < kColumns; ++column) move(vector.get(column), columns_[column]);
      kept += hn::CountTrue(kFloats, active);
    }
    // The last vector's spare lanes are evaluated too. There is room, or compaction would not have paid.
    const auto clear = [&](Column<float>& column) HWY_ATTR { hn::StoreU(all(0), kFloats, &column[kept]); };
    for (int axis = 0; axis < 3; ++axis) {
      clear(compacted_.origin[axis]);
      clear(compacted_.direction[axis]);
    }
    for (Column<float>* column : {&compacted_.end, &compacted_.lead, &compacted_.tolerance}) clear(*column);
    compacted_.tolerance_growth = rays_->tolerance_growth;
    rays_ = &compacted_;
    compacted_count_ = active_count_ = static_cast<int>(kept);
    count_ = (active_count_ + kLanes - 1) / kLanes * kLanes;
    std::fill(columns_[kStatus].begin() + active_count_, columns_[kStatus].begin() + count_, -1);
    for (int i = 0; i < count_; i += kLanes) first_lanes_[i / kLanes] = i;
  }

  expr::Code code_;
  const LocalRays* rays_;  // those given, until they are compacted
  int count_, active_count_ = 0, compacted_count_ = 0;
  std::array<Column<float>, kColumns> columns_;
  LocalRays compacted_;
  Column<float> ray_indices_;
  alignas(64) std::array<int32_t, kBatch / kLanes> first_lanes_{}, active_counts_{};  // of each vector in use
};

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
