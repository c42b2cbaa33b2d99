// After a boolean or a deformation a field only bounds the distance, so the nearest point has to be searched
// for. Newton's method finds a point of the surface. If that is as near as the bound allows, it is the
// answer. Otherwise it slides along the surface toward the query, and so do the nearest hit of a fan of rays
// and the nearest point that Newton's method finds from elsewhere.
#include <cmath>
#include <numbers>

#include "base/threads.h"
#include "scene/field_points.h"

namespace shadecast {
namespace {

using Eigen::Vector3d;
using Lanes = std::vector<uint8_t>;

Vector3d spread_in_cube(int index, int count) {
  return {(index + 0.5) / count, std::fmod(0.3 + index * 0.618034, 1.0),
          std::fmod(0.3 + index * 0.414214, 1.0)};
}

// The point nearest to `start` that is `depth` further along -normal than `reached`, and no nearer to `start`
// along the way that led there (Haugazeau's method). It lands on a sharp edge at once, where Newton's steps
// zigzag.
Vector3d step_to_edge(const Vector3d& start, const Vector3d& reached, const Vector3d& normal, double depth) {
  const Vector3d back = start - reached;
  Vector3d direct = start - (normal.dot(back) + depth) * normal;
  if (back.dot(direct - reached) <= 0) return direct;
  const Vector3d across = normal - normal.dot(back) / back.squaredNorm() * back;
  return reached - depth * (across.squaredNorm() > 1e-3 ? Vector3d(across / across.squaredNorm()) : normal);
}

}  // namespace

class FieldPoints::Search {
 public:
  struct Foot {
    Vector3d position = Vector3d::Zero(), normal = Vector3d::Zero();
    Vector3d wall = Vector3d::Zero();  // the normal of the last other face that it was on
    double distance = kInfinity;
  };
  using Feet = std::vector<Foot>;

  Search(const FieldPoints& field, const Column3<double>& points) : field_(field), points_(points) {}

  Feet run(LaneList all, const Column<double>& limit) {
    Column<float> values;
    field_.find_values(points_, all, values);
    const double per_value = 1 / (field_.field_.lipschitz * field_.object_.space().most_stretch);
    const auto least = [&](int i) {
      return std::abs(values[i]) < 1e29F ? std::abs(values[i]) * per_value : 0;
    };
    Lanes lanes(all.begin(), all.end());
    std::erase_if(lanes, [&](int i) { return least(i) >= limit[i]; });
    for (const int i : lanes) side_[i] = values[i] < 0 ? -1 : 1;

    Feet best(kBatch);
    Column<double> reach;
    for (const int i : lanes) reach[i] = least(i);
    project(points_, reach, lanes, 40, best);
    std::erase_if(lanes, [&](int i) {
      return best[i].distance <= least(i) * (1 + 1e-5) + 4 * slopes_[i].noise && best[i].distance < kInfinity;
    });
    if (lanes.empty()) return best;
    slide(lanes, kManyRounds, best);
    for (const auto look : {&Search::cast_fan, &Search::start_elsewhere}) {
      Feet seen = (this->*look)(lanes, best, limit);
      slide(lanes, kManyRounds, seen);
      keep_nearer(lanes, seen, best);
    }
    return best;
  }

 private:
  static constexpr int kManyRounds = 64;
  using Vectors = std::array<Vector3d, kBatch>;

  static void keep_nearer(const Lanes& lanes, const Feet& found, Feet& best) {
    for (const int i : lanes) best[i] = found[i].distance < best[i].distance ? found[i] : best[i];
  }

  // Finds a point of the surface near each start. It has to get through the surface, which rules out the skin
  // of zeros that a flush cut leaves. From there it looks for the cut's rim, up to `reach` away.
  // `feet` may come with the places that the starts were reached from, at an infinite distance.
  void project(const Column3<double>& starts, const Column<double>& reach, Lanes lanes, int most_steps,
               Feet& feet) {
    Column3<double> at;
    Vectors last_outward;
    for (const int i : lanes) {
      set_vector(at, i, vector_at(starts, i));
      last_outward[i].setZero();
    }
    for (int step = 0; step < most_steps && !lanes.empty(); ++step) {
      field_.find_slopes(at, lanes, slopes_);
      Lanes on_skin;
      std::erase_if(lanes, [&](int i) {
        const Slope& slope = slopes_[i];
        const Vector3d here = vector_at(at, i), outward = side_[i] * slope.normal;
        const double height = side_[i] * slope.height, depth = height + 2 * slope.noise;
        if (height > -3 * slope.noise && height < (field_.field_.fuzzy ? 2 : -1) * slope.noise) {
          const Vector3d foot = here - height * outward;
          const bool same_face = slope.normal.dot(feet[i].normal) > 0.9;
          feet[i] = {foot, slope.normal, same_face ? feet[i].wall : feet[i].normal,
                     (foot - vector_at(points_, i)).norm()};
          return true;
        }
        const bool turned_back = outward.dot(std::exchange(last_outward[i], outward)) < -0.999;
        if (turned_back && height > 0 && height < 8 * slope.noise) {
          set_vector(at, i, here - height * outward);
          on_skin.push_back(static_cast<uint8_t>(i));
          return true;
        }
        const bool cornering = height > 0 && step > 0 && step < 6;
        set_vector(at, i,
                   cornering ? step_to_edge(vector_at(starts, i), here, outward, depth)
                             : Vector3d(here - depth * outward));
        return !std::isfinite(depth);
      });
      if (on_skin.empty()) continue;
      for (const int i : step_to_rim(on_skin, last_outward, reach, feet, at)) {
        lanes.push_back(static_cast<uint8_t>(i));
        last_outward[i].setZero();
      }
      std::ranges::sort(lanes);
    }
  }

  // On a skin the field tells nothing of the cut's wall, but deeper in the cut it does. If the cut is too
  // shallow for that, the last wall that was seen leads near enough. Returns the lanes that have found one.
  Lanes step_to_rim(Lanes lanes, const Vectors& normals, const Column<double>& reach, Feet& feet,
                    Column3<double>& at) {
    Vectors steps, walls;
    bool may_be_past = false;
    const auto offer = [&](int i, const Vector3d& normal, const Vector3d& on_wall) {
      const Vector3d outward = side_[i] * normal, level = outward - outward.dot(normals[i]) * normals[i];
      const double depth = outward.dot(vector_at(at, i) - on_wall) + 3 * slopes_[i].noise;
      if (!(level.norm() > 0.1 && (may_be_past || depth > 0) &&
            std::abs(depth) / level.norm() < steps[i].norm()))
        return;
      steps[i] = -depth / level.squaredNorm() * level;
      walls[i] = normal;
    };
    // Returns the lanes that have had no offer.
    const auto accept_offers = [&](Lanes some) {
      std::erase_if(some, [&](int i) {
        if (!steps[i].allFinite()) return false;
        set_vector(at, i, vector_at(at, i) + std::exchange(steps[i], Vector3d::Constant(kInfinity)));
        feet[i].normal = feet[i].wall = walls[i];
        return true;
      });
      return some;
    };
    const auto probe = [&](Lanes some, int depths) {
      for (int level = 0; level < depths && !some.empty(); ++level) {
        const double share = std::pow(3.0, -level);
        for (const double depth : {share, -share}) {
          Column3<double> probes;
          for (const int i : some) set_vector(probes, i, vector_at(at, i) + depth * reach[i] * normals[i]);
          field_.find_slopes(probes, some, slopes_);
          for (const int i : some)
            offer(i, slopes_[i].normal, vector_at(probes, i) - slopes_[i].height * slopes_[i].normal);
        }
        some = accept_offers(some);
      }
      return some;
    };
    for (const int i : lanes) steps[i].setConstant(kInfinity);
    Lanes guessed = probe(lanes, 3);
    for (const int i : guessed) {
      for (const Vector3d& normal : {feet[i].normal, feet[i].wall}) offer(i, normal, feet[i].position);
    }
    const Lanes lost = accept_offers(guessed);
    for (Lanes* each : {&lanes, &guessed})
      std::erase_if(*each, [&](int i) { return std::ranges::binary_search(lost, i); });
    may_be_past = true;
    probe(guessed, 7);
    return lanes;
  }

  // Steps toward the query and back onto the surface, for as long as that gains anything. A straight step
  // follows edges best. One along the face passes under any skin that lies in between.
  void slide(Lanes lanes, int rounds, Feet& feet) {
    std::erase_if(lanes, [&](int i) { return !(feet[i].distance > 0 && feet[i].distance < kInfinity); });
    std::array<Column<double>, 2> shares;
    std::array<int, kBatch> idle_rounds{};
    for (Column<double>& each : shares) each.fill(1);
    Feet tried(kBatch);
    for (int round = 0; round < rounds && !lanes.empty(); ++round) {
      Column<double>&share = shares[round % 2], reach;
      Column3<double> starts;
      for (const int i : lanes) {
        Vector3d step = share[i] * (vector_at(points_, i) - feet[i].position);
        if (round % 2 == 0) step -= step.dot(feet[i].normal) * feet[i].normal;
        set_vector(starts, i, feet[i].position + step);
        reach[i] = 2 * step.norm();
        tried[i] = feet[i];
        tried[i].distance = kInfinity;
      }
      project(starts, reach, lanes, 12, tried);
      std::erase_if(lanes, [&](int i) {
        const bool stays = tried[i].distance < kInfinity &&
                           (tried[i].position - feet[i].position).norm() < 1e-4 * share[i] * feet[i].distance;
        const bool better = tried[i].distance < feet[i].distance;
        if (better) feet[i] = tried[i];
        share[i] = better ? std::min(1.0, 1.5 * share[i]) : 0.3 * share[i];
        idle_rounds[i] = stays || share[i] < 1e-4 ? idle_rounds[i] + 1 : 0;
        return idle_rounds[i] == 2;
      });
    }
    checkpoint();
  }

  // The part of the solid's box in which a point could be better than `best`.
  Box worth_searching(int i, double best) const {
    const Vector3d point = vector_at(points_, i);
    return field_.object_.bounds.intersection(Box(point.array() - best, point.array() + best));
  }

  // This finds thin rims and wires, which rays miss.
  Feet start_elsewhere(const Lanes& all, const Feet& best, const Column<double>& limit) {
    constexpr int kStarts = 16;
    Feet seen(kBatch);
    std::vector<Box> boxes(kBatch);
    Column<double> reach;
    Lanes lanes = all;
    std::erase_if(lanes, [&](int i) {
      boxes[i] = worth_searching(i, std::min(best[i].distance, limit[i]));
      reach[i] = boxes[i].sizes().minCoeff() / 2;
      return boxes[i].isEmpty() || !is_finite(boxes[i]);
    });
    for (int start = 0; start < kStarts + 6; ++start) {
      Column3<double> starts;
      for (const int i : lanes) {
        const Box& box = boxes[i];
        Vector3d place = box.min() + box.sizes().cwiseProduct(spread_in_cube(start - 6, kStarts));
        if (start < 6) {  // the nearest point of each side
          place = vector_at(points_, i).cwiseMax(box.min()).cwiseMin(box.max());
          place[start / 2] = (start % 2 == 0 ? box.min() : box.max())[start / 2];
        }
        set_vector(starts, i, place);
      }
      Feet found(kBatch);
      project(starts, reach, lanes, 8, found);
      slide(lanes, start < 6 ? 12 : 3, found);
      keep_nearer(lanes, found, seen);
    }
    return seen;
  }

  // Rays go all round a point that is among the solid, and otherwise at the part of its box that is near
  // enough.
  Feet cast_fan(const Lanes& lanes, const Feet& best, const Column<double>& limit) {
    constexpr int kRays = 64;
    const TraceOptions options{.max_steps = 1000};
    Feet seen(kBatch);
    Rays rays{};
    rays.count = static_cast<int>(lanes.size());
    rays.tolerance = {0, 1e-4, 1e-4};
    rays.footprint.fill(kInfinity);
    rays.t_max.fill(-1);
    for (int ray = 0; ray < kRays; ++ray) {
      const Vector3d spread = spread_in_cube(ray, kRays);
      const double rise = 2 * spread.x() - 1, level = std::sqrt(1 - rise * rise),
                   turn = 2 * std::numbers::pi * spread.y();
      const Vector3d round(level * std::cos(turn), rise, level * std::sin(turn));
      for (int k = 0; k < rays.count; ++k) {
        const int i = lanes[k];
        const Vector3d point = vector_at(points_, i);
        const double reach = 1.25 * std::min(best[i].distance, limit[i]);
        const Box box = worth_searching(i, reach);
        const bool afar = is_finite(box) && !box.contains(point);
        set_vector(rays.origin, k, point);
        set_vector(
            rays.direction, k,
            afar ? Vector3d((box.min() + box.sizes().cwiseProduct(spread) - point).normalized()) : round);
        rays.t_max[k] = std::min(reach, seen[i].distance);
      }
      Hits hits;
      hits.reset(rays.count, options);
      field_.object_.trace(0, rays, rays.t_min, options, hits);
      for (int k = 0; k < rays.count; ++k) {
        if (hits.object[k] < 0) continue;
        seen[lanes[k]] = {vector_at(rays.origin, k) + hits.t[k] * vector_at(rays.direction, k),
                          vector_at(hits.normal, k), Vector3d::Zero(), hits.t[k]};
      }
    }
    return seen;
  }

  const FieldPoints& field_;
  const Column3<double>& points_;
  std::array<double, kBatch> side_{};  // -1 for a query inside the solid
  std::array<Slope, kBatch> slopes_;
};

void FieldPoints::find_nearest(const Column3<double>& points, LaneList lanes, Column<double>& distance,
                               Contact* contacts, FieldContact* on_fields) const {
  const Search::Feet feet = Search(*this, points).run(lanes, distance);
  for (const int i : lanes) {
    if (!(feet[i].distance < distance[i])) continue;
    distance[i] = feet[i].distance;
    contacts[i] = {index_};
    on_fields[i] = field_contact(feet[i].position, feet[i].normal);
  }
}

}  // namespace shadecast
