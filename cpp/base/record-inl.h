// Reads the members of a struct of plain data into every lane. This is included inside a namespace that
// defines Vec3 and Location, so that one formula serves a struct in host memory and one in a kernel's
// arguments.

template <class T>
struct Record {
  Location<T> location;

  template <class Member, class Owner>
  HWY_INLINE Record<Member> at(Member Owner::* member) const {
    return {location.get_member(member)};
  }

  // An element of a std::array.
  template <class Index>
  HWY_INLINE auto operator[](Index index) const {
    return Record<typename T::value_type>{location.template get_element<typename T::value_type>(index)};
  }

  // A number, a pointer as a Table, or the first three elements of a std::array as a Vec3.
  HWY_INLINE auto get() const {
    if constexpr (std::is_class_v<T>) {
      return Vec3<decltype((*this)[0].get())>{(*this)[0].get(), (*this)[1].get(), (*this)[2].get()};
    } else {
      return location.load();
    }
  }

  template <class Member, class Owner>
  HWY_INLINE auto get(Member Owner::* member) const {
    return at(member).get();
  }
};
