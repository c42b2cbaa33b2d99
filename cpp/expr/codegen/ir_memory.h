// Loads, gathers and stores in emitted code.
#pragma once

#include <cstddef>

#include "expr/codegen/ir_builder.h"

namespace shadecast::expr::codegen {

// A scalar address. As a value, it can be a member of an aggregate.
struct Pointer {
  Handle handle{.type = Type::kPointer};
};

// A pointer plus a constant number of bytes. Adding to it emits nothing, so an address within the kernel's
// arguments is valid in every function.
struct Address {
  Pointer base;
  int64_t offset = 0;

  Address operator+(int64_t bytes) const { return {base, offset + bytes}; }
  Address advance(Handle index, int64_t stride) const;  // by a scalar integer times `stride` bytes
  Pointer get_pointer() const;
};

inline Address get_arguments() { return {{get_builder().get_arguments()}}; }

// How an element is stored, if that is narrower than its value: as an unsigned integer of this many bits.
template <class T>
inline constexpr int kStoredBits = sizeof(T) < 4 ? 8 * sizeof(T) : 0;

struct Access {
  Type type;
  int stored_bits = 0;
  bool varying = false;   // consecutive elements, one for each lane
  bool invariant = true;  // nothing writes there while the kernel runs
};

Handle emit_load(const Address& address, const Access& access);
Handle emit_gather(const Address& address, Handle index, int64_t stride, const Access& access);
void emit_store(const Address& address, Handle value, int stored_bits);

template <class T>
using ValueOf = Value<std::conditional_t<std::is_floating_point_v<T> || std::is_same_v<T, bool>, T,
                                         std::conditional_t<sizeof(T) == 8, int64_t, int32_t>>>;

template <class T>
ValueOf<T> load_scalar(const Address& address) {
  return ValueOf<T>(emit_load(address, {kTypeOf<T>, kStoredBits<T>}));
}

inline Pointer load_pointer(const Address& address) { return {emit_load(address, {Type::kPointer})}; }

// One element for each lane, from memory that the kernel may also write.
template <class T>
ValueOf<T> load_lanes(const Address& address) {
  return ValueOf<T>(emit_load(address, {kTypeOf<T>, kStoredBits<T>, true, false}));
}

template <class T>
void store_lanes(const Address& address, ValueOf<T> value) {
  emit_store(address, get_builder().broadcast(value.handle), kStoredBits<T>);
}

// Four scalar floats from a multiple of 16 bytes, by one instruction.
std::array<Floats, 4> load_float4(const Address& address);
void store_float4(const Address& address, const std::array<Floats, 4>& values);

// A read-only array. It stands for `const T*` in formulas that every target shares.
template <class T>
struct Table {
  Address address;

  Table operator+(int64_t count) const { return {address + count * static_cast<int64_t>(sizeof(T))}; }

  template <class Index>
  ValueOf<T> operator[](Value<Index> index) const {
    return ValueOf<T>(emit_gather(address, index.handle, sizeof(T), {kTypeOf<T>, kStoredBits<T>}));
  }
};

// Where a struct of plain data is, for base/record-inl.h.
template <class T>
struct Location {
  Address address;

  template <class Member, class Owner>
  Location<Member> get_member(Member Owner::* member) const {
    alignas(T) static const std::array<std::byte, sizeof(T)> kStorage{};
    const Member* field = &(reinterpret_cast<const T*>(kStorage.data())->*member);
    return {address + (reinterpret_cast<const std::byte*>(field) - kStorage.data())};
  }

  template <class Element>
  Location<Element> get_element(int index) const {
    return {address + index * static_cast<int64_t>(sizeof(Element))};
  }
  template <class Element>
  Location<Element> get_element(Ints index) const {
    return {address.advance(index.handle, sizeof(Element))};
  }

  // A number's value, or the Table that a pointer stands for.
  auto load() const {
    if constexpr (std::is_pointer_v<T>) {
      return Table<std::remove_cv_t<std::remove_pointer_t<T>>>{{load_pointer(address)}};
    } else {
      return load_scalar<T>(address);
    }
  }
};

}  // namespace shadecast::expr::codegen
