#include "compute/gather_emitter.h"

#include <stdexcept>
#include <utility>

#include "expr/codegen/tape_emitter.h"

namespace shadecast::compute {
namespace {

using namespace expr::codegen;

thread_local std::optional<Address> current_tables;

template <class T>
Floats load_element(const Address& data, Longs index) {
  return convert<float>(expr::codegen::Table<T>{data}[index]);
}

}  // namespace

GatherTableScope::GatherTableScope(const Address& tables) : outer_(std::exchange(current_tables, tables)) {}
GatherTableScope::~GatherTableScope() { current_tables = outer_; }

bool Gather::can_emit(Target target) const { return target != Target::kSimd; }

std::string Gather::get_structure() const { return "gather" + std::to_string(number); }

Gather::EmittedValues Gather::emit(const Address&, const EmittedValues& in) const {
  if (!current_tables) throw std::invalid_argument("a kernel's lookup was used outside that kernel");
  const Address address = *current_tables + number * int64_t{sizeof(GatherTable)};
  const Record<GatherTable> table{{address}};
  Longs offset = 0;
  for (int axis = 0; axis < inputs; ++axis) {
    const Ints size = table.at(&GatherTable::sizes)[axis].get();
    const Ints index = convert<int32_t>(at_most(all(0x1.fffffep30F), at_least(all(0), in[axis])));
    offset = offset * convert<int64_t>(size) + convert<int64_t>(hn::Min(index, size - 1));
  }
  const Address data{load_pointer(address + offsetof(GatherTable, data))};
  using Channels = std::array<Floats, 4>;
  const Variable<Channels> result(make_zero<Channels>());
  constexpr std::array kTypes{0, 1, 2, 3};
  constexpr std::array kLoaders{load_element<float>, load_element<double>, load_element<int32_t>,
                                load_element<bool>};  // in the order of ElementType
  emit_switch(table.get(&GatherTable::element_type), kTypes, [&](size_t type) {
    Channels channels = make_zero<Channels>();
    for (int i = 0; i < outputs; ++i) channels[i] = kLoaders[type](data, offset * outputs + i);
    result.set(channels);
  });
  const Channels channels = result.get();
  return {channels.begin(), channels.begin() + outputs};
}

Gather::EmittedDuals Gather::emit(const Address& record, const EmittedDuals& in) const {
  EmittedValues indices;
  for (const Dual& index : in) indices.push_back(index.value);
  EmittedDuals results;
  for (const Floats value : emit(record, indices)) results.push_back(emit_constant<Dual>(value));
  for (int axis = 0; axis < inputs; ++axis) {
    const auto emit_neighbor = [&](float step) {
      EmittedValues shifted = indices;
      shifted[axis] += step;
      return emit(record, shifted);
    };
    const EmittedValues previous = emit_neighbor(-1), next = emit_neighbor(1);
    for (int channel = 0; channel < outputs; ++channel) {
      for (int component = 0; component < 3; ++component) {
        results[channel].gradient[component] +=
            compute_array_tangent(in[axis].gradient[component], previous[channel], results[channel].value,
                                  next[channel], choose<Floats>);
      }
    }
  }
  return results;
}

}  // namespace shadecast::compute
