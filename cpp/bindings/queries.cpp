#include "bindings/queries.h"

#include <pybind11/stl.h>

#include "bindings/arrays.h"
#include "scene/points.h"
#include "scene/visibility.h"

namespace shadecast::bindings {
namespace {

using SharedScene = std::shared_ptr<Scene>;
using Layers = std::optional<uint32_t>;
using Settings = std::tuple<Layers, std::optional<double>, int>;  // then epsilon and max_steps

RaySettings ray_settings(const Settings& settings) {
  return {{std::get<0>(settings)}, std::get<1>(settings), std::get<2>(settings)};
}

// A number for each ray. A plain float is not made into an array, which would take as long as a ray does.
class PerRay {
 public:
  PerRay(py::handle given, const char* name) {
    if (PyFloat_CheckExact(given.ptr())) {
      value_ = PyFloat_AS_DOUBLE(given.ptr());
    } else {
      array.emplace(given, name, 0);
    }
  }

  const Rows& rows() const { return array ? array->rows : constant_; }

  std::optional<ArrayArgument> array;

 private:
  double value_ = 0;
  Rows constant_{reinterpret_cast<const std::byte*>(&value_), true, {}};
};

// The arguments of a ray query, broadcast against each other.
struct RayArguments {
  RayArguments(py::handle origin_values, py::handle direction_values, py::handle t_min_values,
               py::handle t_max_values)
      : origins(origin_values, "origins", 3),
        directions(direction_values, "directions", 3),
        t_min(t_min_values, "t_min"),
        t_max(t_max_values, "t_max") {
    std::array<ArrayArgument*, 4> all{&origins, &directions};
    size_t count = 2;
    for (PerRay* each : {&t_min, &t_max}) {
      if (each->array) all[count++] = &*each->array;
    }
    shape = broadcast(std::span(all.data(), count));
  }

  bool in_double() const { return origins.rows.is_double || directions.rows.is_double; }
  RayArrays arrays(const Settings& settings) const {
    return {origins.rows, directions.rows,      t_min.rows(),
            t_max.rows(), element_count(shape), ray_settings(settings)};
  }

  ArrayArgument origins, directions;
  PerRay t_min, t_max;
  Extents shape;
};

// A new array, which fill(data) writes without the GIL.
template <class T, class Fill>
py::array filled(const Extents& shape, int components, const Fill& fill) {
  py::array array = new_array(py::dtype::of<T>(), shape, components);
  auto* data = static_cast<T*>(array.mutable_data());
  const NativeWork work;
  fill(data);
  return array;
}

template <class Fill>
py::array filled_reals(bool in_double, const Extents& shape, int components, const Fill& fill) {
  return in_double ? filled<double>(shape, components, fill) : filled<float>(shape, components, fill);
}

// Room for `count` doubles, from NumPy, which asks for huge pages. Fresh memory still costs about as much as
// tracing a camera's rays, so the last block of a moderate size is kept, and used again once nothing else
// holds it.
py::object storage(int64_t count) {
  constexpr int64_t kSmallest = 1 << 17, kLargest = 1 << 23;
  if (count < kSmallest || count > kLargest) return py::array_t<double>(count);
  static auto& spare =
      *new py::array_t<double>();  // guarded by the GIL, and never freed: it may outlive Python
  if (spare.ref_count() > 1 || spare.size() != count) spare = py::array_t<double>(count);
  return spare;
}

// What a query found, from which each attribute is worked out when it is first read.
class Found {
 public:
  Found(SharedScene scene, Extents shape, bool in_double)
      : scene_(std::move(scene)),
        shape_(std::move(shape)),
        count_(element_count(shape_)),
        in_double_(in_double) {
    const size_t row = sizeof(Contact) + (scene_->has_fields() ? sizeof(FieldContact) : 0);
    storage_ = storage(count_ * static_cast<int64_t>(row / sizeof(double)));
    contacts.all = static_cast<Contact*>(py::reinterpret_borrow<py::array>(storage_).mutable_data());
    contacts.on_fields =
        scene_->has_fields() ? reinterpret_cast<FieldContact*>(contacts.all + count_) : nullptr;
  }

  // One real number for each row, and this.
  template <class Fill>
  py::tuple with(const Fill& fill) && {
    py::array reals = filled_reals(in_double_, shape_, 0, fill);
    return py::make_tuple(std::move(reals), std::move(*this));
  }

  template <Attribute kAttribute>
  py::array attribute() const {
    return filled_reals(in_double_, shape_, kAttribute == Attribute::kUv ? 2 : 3,
                        [&](auto* data) { describe(*scene_, contacts, count_, kAttribute, data); });
  }

  py::array hit() const {
    return each<bool>([&](int64_t row) { return contacts.all[row].object >= 0; });
  }
  py::array exhausted() const {
    return each<bool>(
        [&](int64_t row) { return contacts.on_fields != nullptr && contacts.on_fields[row].exhausted; });
  }
  py::array object_id() const {
    return each<int32_t>([&](int64_t row) { return scene_->id_of(contacts.all[row].object); });
  }
  py::array primitive_id() const {
    return each<int32_t>([&](int64_t row) { return contacts.all[row].primitive; });
  }

  Contacts contacts{};

 private:
  template <class T, class Value>
  py::array each(Value value) const {
    return filled<T>(shape_, 0, [&](T* data) {
      parallel_for(count_, 1 << 16, [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) data[row] = value(row);
      });
    });
  }

  SharedScene scene_;
  Extents shape_;
  int64_t count_;
  bool in_double_;
  py::object storage_;
};

py::tuple cast_rays(const SharedScene& scene, py::handle origins, py::handle directions, py::handle t_min,
                    py::handle t_max, const Settings& settings) {
  const RayArguments rays(origins, directions, t_min, t_max);
  Found found(scene, rays.shape, rays.in_double());
  const Contacts contacts = found.contacts;
  return std::move(found).with([&](auto* t) { shadecast::cast(*scene, rays.arrays(settings), t, contacts); });
}

py::array occlude_rays(const Scene& scene, py::handle origins, py::handle directions, py::handle t_min,
                       py::handle t_max, const Settings& settings) {
  const RayArguments rays(origins, directions, t_min, t_max);
  return filled<bool>(rays.shape, 0, [&](bool* data) { occluded(scene, rays.arrays(settings), data); });
}

py::tuple cross_rays(const SharedScene& scene, py::handle origins, py::handle directions, py::handle t_min,
                     py::handle t_max, const Settings& settings, size_t most_bytes) {
  const RayArguments rays(origins, directions, t_min, t_max);
  py::array exhausted = new_array(py::dtype::of<bool>(), rays.shape);
  auto* flags = static_cast<bool*>(exhausted.mutable_data());
  std::unique_ptr<AllCrossings> all;
  const py::array counts = filled<int64_t>(rays.shape, 0, [&](int64_t* data) {
    all = std::make_unique<AllCrossings>(*scene, rays.arrays(settings), most_bytes, data, flags);
  });
  Found found(scene, {all->size()}, rays.in_double());
  const Contacts contacts = found.contacts;
  const py::tuple hits = std::move(found).with([&](auto* t) { all->write(t, contacts); });
  return py::make_tuple(hits[0], hits[1], counts, exhausted);
}

struct PointArguments {
  PointArguments(py::handle values, Layers layers)
      : points(values, "points", 3),
        shape(broadcast({&points})),
        array{points.rows, element_count(shape), {layers}} {}

  ArrayArgument points;
  Extents shape;
  PointArray array;
};

py::tuple find_closest(const SharedScene& scene, py::handle points, Layers layers) {
  const PointArguments given(points, layers);
  Found found(scene, given.shape, given.points.rows.is_double);
  const Contacts contacts = found.contacts;
  return std::move(found).with(
      [&](auto* distances) { closest_points(*scene, given.array, distances, contacts); });
}

py::array find_signed(const Scene& scene, py::handle points, Layers layers) {
  const PointArguments given(points, layers);
  return filled_reals(given.points.rows.is_double, given.shape, 0,
                      [&](auto* data) { signed_distances(scene, given.array, data); });
}

py::array find_inside(const Scene& scene, py::handle points, Layers layers) {
  const PointArguments given(points, layers);
  return filled<bool>(given.shape, 0, [&](bool* data) { contains(scene, given.array, data); });
}

py::array find_visibility(const Scene& scene, py::handle point_values, py::handle direction_values,
                          py::handle weight_values, py::handle normal_values, double max_distance,
                          bool cosine, const Settings& settings) {
  ArrayArgument points(point_values, "points", 3), directions(direction_values, "directions", 3),
      weights(weight_values, "weights", 0);
  std::optional<ArrayArgument> normals;
  if (!normal_values.is_none()) normals.emplace(normal_values, "normals", 3);
  const Extents shape = normals ? broadcast({&points, &*normals}) : broadcast({&points});
  const Extents own = broadcast({&directions});
  ArrayArgument beside_weights(directions.array, "directions", 3);
  if (broadcast({&beside_weights, &weights}) != own) {
    throw py::value_error("weights must be one number, or one for each of directions" +
                          shape_of(directions.array) + ", got " + shape_of(weights.array));
  }
  const VisibilityArrays arrays{points.rows,           normals ? &normals->rows : nullptr,
                                element_count(shape),  directions.rows,
                                weights.rows,          element_count(own),
                                max_distance,          cosine,
                                ray_settings(settings)};
  return filled_reals(points.rows.is_double, shape, 0, [&](auto* data) { visibility(scene, arrays, data); });
}

}  // namespace

void bind_queries(py::module_ module) {
  py::class_<Found>(module, "Found")
      .def("hit", &Found::hit)
      .def("exhausted", &Found::exhausted)
      .def("object_id", &Found::object_id)
      .def("primitive_id", &Found::primitive_id)
      .def("position", &Found::attribute<Attribute::kPosition>)
      .def("normal", &Found::attribute<Attribute::kNormal>)
      .def("shading_normal", &Found::attribute<Attribute::kShadingNormal>)
      .def("barycentric", &Found::attribute<Attribute::kBarycentric>)
      .def("uv", &Found::attribute<Attribute::kUv>);
  module.def("cast", &cast_rays);
  module.def("occluded", &occlude_rays);
  module.def("cast_all", &cross_rays);
  module.def("closest_point", &find_closest);
  module.def("signed_distance", &find_signed);
  module.def("contains", &find_inside);
  module.def("visibility", &find_visibility);
}

}  // namespace shadecast::bindings
