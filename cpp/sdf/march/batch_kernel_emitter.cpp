#include "sdf/march/batch_kernel.h"
#include "sdf/march/wavefront_emitter.h"

namespace shadecast::sdf {
namespace emitted {
namespace {

template <class Arguments, class Member>
Address load_address(const Location<Arguments>& arguments, Member Arguments::* member) {
  return {load_pointer(arguments.get_member(member).address)};
}

Ints emit_march_loop(const MarchedField& representative, KernelKind kind, const Address& address) {
  using Arguments = MarchLoopArguments;
  const Location<Arguments> arguments{address};

  const Location<LocalRays> rays{load_address(arguments, &Arguments::rays)};
  const WavefrontEmitter wavefront(representative, load_address(arguments, &Arguments::field_data), kind,
                                   rays, load_address(arguments, &Arguments::state));
  const Address vectors_address = arguments.get_member(&Arguments::active_vectors).address,
                step_address = arguments.get_member(&Arguments::step_index).address;
  const Variable<Longs> active_vectors(load_mutable_scalar<int64_t>(vectors_address), false);
  const Variable<Ints> step_index(load_mutable_scalar<int32_t>(step_address), false);
  const Ints compaction_cost = arguments.get_member(&Arguments::compaction_cost).load();
  wavefront.run_passes(active_vectors, step_index, arguments.get_member(&Arguments::max_steps).load(),
                       &compaction_cost);
  emit_store(vectors_address, active_vectors.get().handle, 0);
  emit_store(step_address, step_index.get().handle, 0);
  return convert<int32_t>(wavefront.get_failed_vectors() == 0);
}

Ints emit_refinement(const MarchedField& representative, KernelKind kind, const Address& address) {
  using Arguments = RefinementArguments;
  const Location<Arguments> arguments{address};

  const Location<LocalRays> rays{load_address(arguments, &Arguments::rays)};
  const Location<LocalHits> hits{load_address(arguments, &Arguments::hits)};
  static_assert(offsetof(MarchResult, last_t) == kLastT * sizeof(Column<float>) &&
                offsetof(MarchResult, status) == kStatus * sizeof(Column<float>));
  const Address result = load_address(arguments, &Arguments::result);
  const WavefrontEmitter wavefront(representative, load_address(arguments, &Arguments::field_data), kind,
                                   rays, result);
  wavefront.refine_hits(arguments.get_member(&Arguments::hit_vectors).load(), hits);
  return convert<int32_t>(wavefront.get_failed_vectors() == 0);
}

}  // namespace
}  // namespace emitted

expr::codegen::KernelSource emit_batch_kernel(const MarchedField& field, KernelKind kind) {
  using emitted::Address;
  const auto builder = emitted::make_simd_builder();
  std::vector<std::string> names{"march"};
  emitted::define_simd_kernel(names.back(), [&](const Address& arguments) {
    return emitted::emit_march_loop(field, kind, arguments);
  });
  if (kind == KernelKind::kNearestHit) {
    emitted::define_simd_kernel(names.emplace_back("refine"), [&](const Address& arguments) {
      return emitted::emit_refinement(field, kind, arguments);
    });
  }
  return {builder->finish(), names, true};
}

}  // namespace shadecast::sdf
