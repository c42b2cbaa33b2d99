#include "render/attributes.h"

#include "base/simd.h"
#include "material/surface_attributes.h"
#include "render/appearance.h"
#include "scene/scene.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/attributes.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/quads-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

// Carries normals and gradients from an object to the world.
struct NormalMatrix {
  std::array<Quad, 3> rows;

  HWY_INLINE explicit NormalMatrix(const Object& object) {
    const auto& matrix = object.object_from_world();
    for (int row = 0; row < 3; ++row) {
      rows[row] = Quad{static_cast<float>(matrix(row, 0)), static_cast<float>(matrix(row, 1)),
                       static_cast<float>(matrix(row, 2)), 0};
    }
  }
  HWY_INLINE Quad operator()(Quad v) const { return rows[0] * v[0] + rows[1] * v[1] + rows[2] * v[2]; }
};

class Finder {
 public:
  HWY_INLINE Finder(const Scene& scene, const Palette& palette, const Rays& rays, const Hits& hits,
                    Attributes& attributes)
      : scene_(scene),
        palette_(palette),
        rays_(rays),
        hits_(hits),
        out_(attributes),
        lanes_(padded(rays.count)) {
    for (int i = 0; i < lanes_; i += kLanes) {
      if (i > 0 && hn::AllTrue(kInts, load(hits.object, i) == hn::Set(kInts, hits.object[i - 1]))) continue;
      for (int lane = std::max(i, 1); lane < i + kLanes; ++lane) {
        if (hits.object[lane] != hits.object[lane - 1]) run_ends_[runs_++] = lane;
      }
    }
    run_ends_[runs_++] = lanes_;
  }

  // A large mesh's tables are not in the cache. Asking for all their rows first lets the waits overlap.
  void prefetch(InputSet wanted) const {
    for_each_run([&](int object, int begin, int end) HWY_ATTR {
      const Appearance* mesh = mesh_at(object, begin);
      if (mesh == nullptr) return;
      const auto fetch = [&](const auto& table, InputSet inputs) HWY_ATTR {
        if (table.empty() || (wanted & inputs) == 0) return;
        for (int i = begin; i < end; i += 2) {
          __builtin_prefetch(&table[hits_.primitive[i]].front());
          __builtin_prefetch(&table[hits_.primitive[std::min(i + 1, end - 1)]].back());
        }
      };
      fetch(*mesh->normals, inputs_from(kNormal, kLastNormal));
      fetch(mesh->triangles->uvs, inputs_from(kUv, kLastUv));
      fetch(mesh->uv_gradients, inputs_from(kUGradient, kLastVGradient));
      fetch(mesh->colors, inputs_from(kVertexColor, kLastVertexColor));
    });
  }

  void along_rays() {
    scalar::for_each_lane(lanes_, [&](int i) HWY_ATTR {
      const auto direction = scalar::get_lane(rays_.direction, i);
      const auto outward = scalar::get_lane(hits_.normal, i);
      const float side = compute_side(direction, outward);
      set_lane(scalar::convert<float>(scalar::get_lane(rays_.origin, i) + direction * hits_.t[i]),
               &out_[kPosition], i);
      set_lane(scalar::convert<float>(direction), &out_[kDirection], i);
      set_lane(outward * side, &out_[kFaceNormal], i);
      out_[kFront][i] = side > 0 ? 1.0F : 0.0F;
      out_[kDepth][i] = static_cast<float>(hits_.t[i]);
    });
  }

  void object_positions() {
    for_each_run([&](int object, int begin, int end) HWY_ATTR {
      const PlainAffine matrix =
          object < 0 ? PlainAffine{} : plain(scene_.objects()[object].object_from_world());
#pragma omp simd
      for (int i = begin; i < end; ++i) {
        for (int axis = 0; axis < 3; ++axis) {
          out_[kObjectPosition + axis][i] =
              static_cast<float>(matrix.point(axis, position(0, i), position(1, i), position(2, i)));
        }
      }
    });
  }

  void of_objects() {
    for_each_run([&](int object, int begin, int end) HWY_ATTR {
      const PlainAffine matrix =
          object < 0 ? PlainAffine{} : plain(scene_.objects()[object].object_from_world());
      std::fill_n(&out_[kObjectId][begin], end - begin, static_cast<float>(scene_.id_of(object)));
      for (int entry = 0; entry < 9; ++entry) {
        std::fill_n(&out_[kObjectFromWorld + entry][begin], end - begin,
                    static_cast<float>(matrix.rows[entry / 3][entry % 3]));
      }
    });
  }

  void normals() {
    const bool any = from_meshes(
        kNormal, 3, Quad{}, [](const Appearance& mesh) { return mesh.normals.get(); },
        [&](const float* corners, int i, const NormalMatrix& to_world) HWY_ATTR {
          const Quad last = load_quad(corners + 5);  // the fourth float after it may not exist
          return to_world(
              blend(load_quad(corners), load_quad(corners + 3), Quad{last[1], last[2], last[3], 0}, i));
        });
    if (!any) return void(std::copy_n(&out_[kFaceNormal], 3, &out_[kNormal]));
    scalar::for_each_lane(lanes_, [&](int i) HWY_ATTR {
      set_lane(normalize_shading_normal(scalar::get_lane(&out_[kNormal], i),
                                        scalar::get_lane(&out_[kFaceNormal], i)),
               &out_[kNormal], i);
    });
  }

  void uvs() {
    from_meshes(
        kUv, 2, Quad{}, [](const Appearance& mesh) { return &mesh.triangles->uvs; },
        [&](const float* corners, int i, const NormalMatrix&) HWY_ATTR {
          const Quad first = load_quad(corners), rest = load_quad(corners + 2);
          return blend(first, rest, Quad{rest[2], rest[3], 0, 0}, i);
        });
  }

  void uv_gradients() {
    for (const Input input : {kUGradient, kVGradient}) {
      from_meshes(
          input, 3, Quad{}, [](const Appearance& mesh) { return &mesh.uv_gradients; },
          [&](const float* both, int, const NormalMatrix& to_world)
              HWY_ATTR { return to_world(load_quad(input == kUGradient ? both : both + 4)); });
    }
  }

  void colors() {
    from_meshes(
        kVertexColor, 4, Quad{1, 1, 1, 1}, [](const Appearance& mesh) { return &mesh.colors; },
        [&](const float* corners, int i, const NormalMatrix&) HWY_ATTR {
          return blend(load_quad(corners), load_quad(corners + 4), load_quad(corners + 8), i);
        });
  }

 private:
  HWY_INLINE double position(int axis, int i) const {
    return rays_.origin[axis][i] + hits_.t[i] * rays_.direction[axis][i];
  }

  HWY_INLINE const Appearance* mesh_at(int object, int lane) const {
    return object < 0 || hits_.primitive[lane] < 0 ? nullptr : palette_.outfit(object).appearance.get();
  }

  HWY_INLINE Quad blend(Quad a, Quad b, Quad c, int i) const {
    return scalar::interpolate_corners(a, b, c, hits_.u[i], hits_.v[i]);
  }

  template <class Use>
  HWY_INLINE void for_each_run(Use use) const {
    for (int run = 0, begin = 0; run < runs_; begin = run_ends_[run++])
      use(hits_.object[begin], begin, run_ends_[run]);
  }

  // Reads a table with a row for each face. Returns whether any lane has one; the others get `otherwise`.
  template <class Table, class Read>
  HWY_INLINE bool from_meshes(Input first, int size, Quad otherwise, Table table_of, Read read) {
    Quads quads;
    bool any = false;
    for_each_run([&](int object, int begin, int end) HWY_ATTR {
      const Appearance* mesh = mesh_at(object, begin);
      if (mesh == nullptr || table_of(*mesh)->empty()) {
        for (int i = begin; i < end; ++i) quads.set(i, otherwise);
        return;
      }
      any = true;
      const auto* rows = table_of(*mesh)->data();
      const NormalMatrix to_world(scene_.objects()[object]);
      for (int i = begin; i < end; ++i) quads.set(i, read(rows[hits_.primitive[i]].data(), i, to_world));
    });
    quads.transpose(lanes_, size, &out_[first]);
    return any;
  }

  const Scene& scene_;
  const Palette& palette_;
  const Rays& rays_;
  const Hits& hits_;
  Attributes& out_;
  int lanes_, runs_ = 0;
  std::array<int, kBatch> run_ends_;  // of the stretches of lanes that hit one object
};

}  // namespace

InputSet attributes_at(const Scene& scene, const Palette& palette, const Rays& rays, const Hits& hits,
                       InputSet wanted, Attributes& attributes) {
  Finder finder(scene, palette, rays, hits, attributes);
  finder.prefetch(wanted);
  InputSet found = 0;
  const auto wants = [&](InputSet these) {
    if ((wanted & these) != 0) found |= these;
    return (wanted & these) != 0;
  };
  constexpr InputSet kNormals = inputs_from(kNormal, kLastNormal);
  if ((wanted & kNormals) != 0) wanted |= inputs_from(kFaceNormal, kLastFaceNormal);
  if (wants(inputs_from(kPosition, kDepth) & ~kNormals)) finder.along_rays();
  if (wants(kNormals)) finder.normals();
  if (wants(inputs_from(kObjectPosition, kLastObjectPosition))) finder.object_positions();
  if (wants(inputs_from(kObjectId, kLastObjectFromWorld))) finder.of_objects();
  if (wants(inputs_from(kUv, kLastUv))) finder.uvs();
  if (wants(inputs_from(kUGradient, kLastVGradient))) finder.uv_gradients();
  if (wants(inputs_from(kVertexColor, kLastVertexColor))) finder.colors();
  return found;
}

bool terminator(const Light& light, const Surfaces& surfaces, const Attributes& attributes,
                Column<int32_t>& at_terminator) {
  const scalar::Vec3<double> vector{light.vector[0], light.vector[1], light.vector[2]};
  const double positional = light.positional ? 1 : 0;
  scalar::for_each_lane(kBatch, [&](int i) HWY_ATTR {
    const auto to_light =
        scalar::convert<float>(vector - scalar::get_lane(surfaces.position, i) * positional);
    at_terminator[i] = static_cast<int>(is_at_terminator(to_light, scalar::get_lane(surfaces.normal, i),
                                                         scalar::get_lane(&attributes[kNormal], i)));
  });
  int any = 0;
  for (const int each : at_terminator) any |= each;
  return any != 0;
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(attributes_at);
HWY_EXPORT(terminator);

InputSet find_attributes(const Scene& scene, const Palette& palette, const Rays& rays, const Hits& hits,
                         InputSet wanted, Attributes& attributes) {
  return HWY_DYNAMIC_DISPATCH(attributes_at)(scene, palette, rays, hits, wanted, attributes);
}

bool find_terminator(const Light& light, const Surfaces& surfaces, const Attributes& attributes,
                     Column<int32_t>& at_terminator) {
  return HWY_DYNAMIC_DISPATCH(terminator)(light, surfaces, attributes, at_terminator);
}

}  // namespace shadecast
#endif
