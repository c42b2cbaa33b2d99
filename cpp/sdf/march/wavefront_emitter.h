// Emits the march loop of a SIMD kernel. Each pass takes one whole step, field included, for every vector
// that still has an active ray. Between passes the state is in the L1 cache, so no vector waits for another.
#pragma once

#include "geometry/column_emitter.h"
#include "sdf/march/batch_kernel.h"
#include "sdf/march/field_emitter.h"

namespace shadecast::sdf::emitted {

// The builder for a SIMD kernel on this processor.
std::unique_ptr<IrBuilder> make_simd_builder();

// Defines `i32 name(ptr arguments)`.
void define_simd_kernel(const std::string& name, const std::function<Ints(const Address&)>& body);

class WavefrontEmitter {
 public:
  // `field_data` is FieldKernels::get_data(), and `state` has kSphereColumns columns.
  WavefrontEmitter(const MarchedField& representative, const Address& field_data, KernelKind kind,
                   const Location<LocalRays>& rays, const Address& state);

  // Runs passes until no vector is active or `step_index` reaches `max_steps`. Pass 0 initializes the state.
  // With a `compaction_cost`, it also stops once idle lanes have cost that much: see MarchLoopArguments. It
  // then also stops at a failure.
  void run_passes(const Variable<Longs>& active_vectors, const Variable<Ints>& step_index, Ints max_steps,
                  const Ints* compaction_cost) const;

  // Sets t, the normal and the error in `vectors`, from the state's first three columns.
  void refine_hits(Longs vectors, const Location<LocalHits>& hits) const;

  Address get_column(int column) const { return state_ + column * int64_t{sizeof(Column<float>)}; }

  // A bit for each vector that the ahead-of-time code must repeat. After an interrupt, all are set.
  Longs get_failed_vectors() const { return failed_vectors_.get(); }

 private:
  using Group = std::span<const ColumnVector>;
  using OnActive = std::function<void(const ColumnVector&, Mask)>;

  // The field at a ray's t, and the lanes where the interpreter would agree.
  struct FieldSample {
    Floats value;
    Mask valid;
  };

  // What a step writes to a vector's columns, in their order.
  using Columns = std::vector<Floats>;

  void initialize_state(Longs vectors) const;
  std::vector<FieldSample> evaluate_group(Group group) const;
  void step_group(Group group, Ints step_count, const OnActive& on_active) const;
  StepResult take_step(const ColumnVector& vector, Floats value, bool is_first, Columns& own_columns) const;
  void fail_if(const ColumnVector& vector, Mask mask) const {
    failed_vectors_.set(failed_vectors_.get() | vector.get_bit_if_any(mask));
  }

  FieldEmitter field_;
  Address program_data_;
  KernelKind kind_;
  Location<LocalRays> rays_;
  Address state_;
  Variable<Longs> failed_vectors_{int64_t{0}, false};
};

}  // namespace shadecast::sdf::emitted
