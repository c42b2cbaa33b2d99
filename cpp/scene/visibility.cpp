#include "scene/visibility.h"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>

#include "base/threads.h"
#include "mesh/horizon.h"
#include "scene/batches.h"
#include "scene/field_points.h"
#include "scene/mesh_points.h"

namespace shadecast {
namespace {

using Eigen::Vector3d;

struct Direction {
  Vector3d unit;
  double weight;
};

// Neighbours follow each other, and those without weight are left out.
std::vector<Direction> list_directions(const VisibilityArrays& arrays) {
  const Rows::Axis none{1, 0};
  constexpr std::array<double, 3> kOrigin{};
  const Rows origin{reinterpret_cast<const std::byte*>(kOrigin.data()), true, {none}, sizeof(double)};
  const auto order =
      neighbourly_order(0, arrays.direction_count, places_of_rays(origin, arrays.directions, {}));
  std::vector<Direction> list;
  for (int64_t first = 0; first < arrays.direction_count; first += kBatch) {
    const int count = static_cast<int>(std::min<int64_t>(kBatch, arrays.direction_count - first));
    const Batch batch = order.empty() ? Batch{first, count} : Batch{0, count, &order[first]};
    Column3<double> directions;
    Column<double> weights;
    batch.read(arrays.directions, directions.data(), 3);
    batch.read(arrays.weights, &weights, 1);
    for (int i = 0; i < count; ++i) {
      const Vector3d direction = vector_at(directions, i);
      const auto refuse = [&](const std::string& name, const char* wanted) {
        throw std::invalid_argument(name + "[" + std::to_string(batch.row(i)) + "] must be " + wanted);
      };
      if (!std::isfinite(weights[i])) refuse("weights", "finite");
      if (!direction.allFinite() || direction.isZero(0)) refuse("directions", "finite and not zero");
      if (weights[i] != 0) list.push_back({direction.stableNormalized(), weights[i]});
    }
  }
  return list;
}

// Moves points that lie on a surface just clear of it. In a corner that takes one move for each wall.
class Lifter {
 public:
  Lifter(const Scene& scene, const VisibilityArrays& arrays)
      : scene_(scene),
        selection_(arrays.settings.selection),
        rounding_(arrays.points.is_double ? 1e-15 : 2e-7) {
    for (const Object& object : scene.objects()) {
      if (!object.focus.isEmpty()) widest_ = std::max(widest_, kMostLift * object.focus.diagonal().norm());
    }
  }

  // `normals` are 0 where none are given.
  void lift(Column3<double>& points, const Column3<double>& normals, std::vector<uint8_t> lanes) const {
    Column<double> reach;
    for (const int i : lanes) reach[i] = widest_ + rounding_ * vector_at(points, i).norm();
    for (int round = 0; round < 4 && !lanes.empty(); ++round) {
      std::array<bool, kBatch> moved{};
      const auto move = [&](int i, const Vector3d& step) {
        set_vector(points, i, vector_at(points, i) + step);
        moved[i] |= !step.isZero(0);
      };
      scene_.around(points, lanes, reach, selection_, [&](int index, LaneList near) {
        const Object& object = scene_.objects()[index];
        if (object.marched()) {
          std::array<Slope, kBatch> slopes;
          FieldPoints(object, index).find_slopes(points, near, slopes);
          for (const int i : near)
            move(i, off_plane(slopes[i], 2 * slopes[i].noise, vector_at(points, i), vector_at(normals, i)));
        } else {
          const MeshPoints mesh(object);
          for (const int i : near)
            move(i, off_mesh(object, mesh, vector_at(points, i), vector_at(normals, i)));
        }
      });
      std::erase_if(lanes, [&](int i) { return !moved[i]; });
    }
  }

 private:
  static constexpr double kMostLift = 2e-5;  // as a share of an object's size

  // Rises well above the noise, from as deep as `sunk` and the point's own rounding.
  Vector3d off_plane(const Slope& plane, double sunk, const Vector3d& point,
                     const Vector3d& given_normal) const {
    const double side = plane.normal.dot(given_normal) < -0.5 ? -1 : 1, height = side * plane.height;
    const bool touches =
        height < 2 * plane.noise && height >= -std::max(sunk, 2 * plane.noise) - rounding_ * point.norm();
    return touches ? Vector3d((4 * plane.noise - height) * side * plane.normal) : Vector3d::Zero();
  }

  Vector3d off_mesh(const Object& object, const MeshPoints& mesh, const Vector3d& point,
                    const Vector3d& given_normal) const {
    const double size = 1 / object.space().least_stretch;
    const mesh::Nearest found = mesh.nearest(point, kMostLift * size + rounding_ * point.norm());
    if (found.face < 0) return Vector3d::Zero();
    const auto corner = [&](int index) { return Vector3d(mesh.tree().corner(found.face, index).data()); };
    const Vector3d normal = face_normal(object, found.face);
    const double height =
        normal.dot(point - object.world_from_object() * object.triangles()->corner(found.face, 0));
    // As in TriangleHit::error, only the rounding along the normal matters.
    const Vector3d tilt = (corner(1) - corner(0)).cross(corner(2) - corner(0)).normalized().cwiseAbs();
    const Vector3d extent =
        corner(0).cwiseAbs().cwiseMax(corner(1).cwiseAbs()).cwiseMax(corner(2).cwiseAbs());
    // On an edge, a ray must clear the next face as well.
    const double least = std::min({found.u, found.v, 1 - found.u - found.v}) < 1e-6 ? 2e-6 : 1e-10;
    const double noise = (kRelativeNoise * tilt.dot(extent) + least) * size + 1e-15 * point.norm();
    const bool beside_the_face = found.distance > std::max(2 * noise, 1.5 * std::abs(height));
    return beside_the_face ? Vector3d::Zero()
                           : off_plane({height, normal, noise}, 1e-6 * size, point, given_normal);
  }

  const Scene& scene_;
  const Selection& selection_;
  double rounding_, widest_ = 0;
};

// Finds which directions need a ray from a point. It pays where there are many, and only a few meshes to look
// at.
class Screen {
 public:
  Screen(const Scene& scene, const Selection& selection, const std::vector<Direction>& directions)
      : blocks((directions.size() + kWays - 1) / kWays),
        usable_(directions.size() >= 128 && scene.objects().size() <= 8) {
    for (size_t index = 0; usable_ && index < scene.objects().size(); ++index) {
      const Object& object = scene.objects()[index];
      if (!selection.includes(object)) continue;
      usable_ = !object.marched();
      if (!usable_) break;
      Part& part =
          parts_.emplace_back(Part{object, MeshPoints(object), std::vector<mesh::DirectionBlock>(blocks)});
      for (size_t i = 0; i < directions.size(); ++i) {
        const Vector3d local = (object.object_from_world().linear() * directions[i].unit).normalized();
        for (int axis = 0; axis < 3; ++axis)
          part.directions[i / kWays].axes[axis][i % kWays] = static_cast<float>(local[axis]);
      }
    }
  }

  // A bit for each direction. `up` points away from the surface that the point is on, or is 0.
  void mark(const Vector3d& point, const Vector3d& up, uint16_t* doubtful) const {
    const bool possible = usable_ && !up.isZero(0) && std::ranges::all_of(parts_, [&](const Part& part) {
                            return Vector3d(part.mesh.local(point).data()).norm() < 1e9;
                          });
    std::fill_n(doubtful, blocks, possible ? 0 : UINT16_MAX);
    if (!possible) return;
    for (const Part& part : parts_) {
      const Vector3d local = (part.object.world_from_object().linear().transpose() * up).normalized();
      mark_doubtful(part.mesh.tree(), part.mesh.local(point), {local.x(), local.y(), local.z()},
                    part.directions, doubtful);
    }
  }

  static constexpr size_t kWays = mesh::kWays;
  size_t blocks;

 private:
  struct Part {
    const Object& object;
    MeshPoints mesh;
    std::vector<mesh::DirectionBlock> directions;
  };

  bool usable_;
  std::vector<Part> parts_;
};

// Gathers rays until there is a batch of them, and adds the weights of the open ones to their points' sums.
class Tally {
 public:
  Tally(const Scene& scene, const VisibilityArrays& arrays) : scene_(scene), arrays_(arrays) {
    rays_.t_min.fill(0);
  }

  void add(const Column3<double>& points, int point, const Vector3d& direction, double weight) {
    set_vector(rays_.origin, rays_.count, vector_at(points, point));
    set_vector(rays_.direction, rays_.count, direction);
    owners_[rays_.count] = point;
    weights_[rays_.count] = weight;
    if (++rays_.count == kBatch) flush();
  }

  void flush() {
    if (rays_.count == 0) return;
    checkpoint();
    rays_.t_max.fill(arrays_.max_distance);
    arrays_.settings.finish(rays_);
    Hits hits;
    scene_.trace(rays_, {.max_steps = arrays_.settings.max_steps, .any_hit = true}, hits,
                 arrays_.settings.selection);
    for (int i = 0; i < rays_.count; ++i) sums[owners_[i]] += hits.t[i] < kInfinity ? 0 : weights_[i];
    rays_.count = 0;
  }

  Column<double> sums{};

 private:
  const Scene& scene_;
  const VisibilityArrays& arrays_;
  Rays rays_{};
  Column<int> owners_;
  Column<double> weights_;
};

}  // namespace

template <class T>
void visibility(const Scene& scene, const VisibilityArrays& arrays, T* sums) {
  const std::vector<Direction> directions = list_directions(arrays);
  if (arrays.point_count > 0) prepare_for_points(scene, arrays.settings.selection);
  const Lifter lifter(scene, arrays);
  const Screen screen(scene, arrays.settings.selection, directions);
  const int size = directions.size() < 16 ? kBatch : arrays.point_count < 1024 ? 4 : 32;
  for_each_batch(
      arrays.point_count, size, [&] { return places_of_points(arrays.points); },
      [&](const Batch& batch) {
        Column3<double> points, normals{};
        batch.read(arrays.points, points.data(), 3);
        if (arrays.normals != nullptr) batch.read(*arrays.normals, normals.data(), 3);
        std::vector<uint8_t> lanes = finite_lanes(points, batch.count);
        std::erase_if(lanes, [&](int i) { return !vector_at(normals, i).allFinite(); });
        for (const int i : lanes) set_vector(normals, i, vector_at(normals, i).normalized());
        const Column3<double> given = points;
        lifter.lift(points, normals, lanes);
        std::vector<uint16_t> doubtful(batch.count * screen.blocks);
        for (const int i : lanes) {
          const Vector3d up =
              arrays.normals != nullptr ? vector_at(normals, i) : vector_at(points, i) - vector_at(given, i);
          screen.mark(vector_at(points, i), up, doubtful.data() + i * screen.blocks);
        }

        Tally tally(scene, arrays);
        for (size_t block = 0; block < screen.blocks; ++block) {
          const auto some = std::span(directions).subspan(block * Screen::kWays);
          const size_t count = std::min(some.size(), Screen::kWays);
          for (const int i : lanes) {
            const unsigned unsure = doubtful[i * screen.blocks + block];
            const Vector3d normal = vector_at(normals, i);
            std::array<double, Screen::kWays> weights;
            unsigned rays = 0;
            double clear = 0;
            for (size_t k = 0; k < count; ++k) {
              const double cosine = arrays.normals != nullptr ? some[k].unit.dot(normal) : 1;
              const unsigned above = cosine > 0 ? 1 : 0, needs_ray = above & unsure >> k;
              weights[k] = some[k].weight * (arrays.cosine ? cosine : 1);
              rays |= needs_ray << k;
              clear += weights[k] * (above - needs_ray);
            }
            tally.sums[i] += clear;
            for (; rays != 0; rays &= rays - 1)
              tally.add(points, i, some[std::countr_zero(rays)].unit, weights[std::countr_zero(rays)]);
          }
        }
        tally.flush();
        for (int i = 0; i < batch.count; ++i) sums[batch.row(i)] = std::numeric_limits<T>::quiet_NaN();
        for (const int i : lanes) sums[batch.row(i)] = static_cast<T>(tally.sums[i]);
      });
}

template void visibility(const Scene&, const VisibilityArrays&, float*);
template void visibility(const Scene&, const VisibilityArrays&, double*);

}  // namespace shadecast
