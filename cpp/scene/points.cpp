#include "scene/points.h"

#include "base/threads.h"
#include "scene/batches.h"
#include "scene/field_points.h"
#include "scene/mesh_points.h"

namespace shadecast {
namespace {

class PointBatch {
 public:
  PointBatch(const Scene& scene, const PointArray& array, const Batch& batch)
      : scene_(scene), selection_(array.selection) {
    batch.read(array.points, points_.data(), 3);
    lanes_ = finite_lanes(points_, batch.count);
  }

  void find_nearest() {
    distance.fill(kInfinity);
    scene_.around(points_, lanes_, distance, selection_, [&](int index, LaneList lanes) {
      const Object& object = scene_.objects()[index];
      if (object.marched()) {
        return FieldPoints(object, index)
            .find_nearest(points_, lanes, distance, contacts.data(), on_fields.data());
      }
      const MeshPoints mesh(object);
      for (size_t k = 0; k < lanes.size(); ++k) {
        if (k % 32 == 31) checkpoint();  // at a ball's centre every triangle is as near as the next
        const int i = lanes[k];
        const mesh::Nearest found = mesh.nearest(vector_at(points_, i), distance[i]);
        if (found.face < 0) continue;
        distance[i] = found.distance;
        contacts[i] = {index, found.face, found.u, found.v};
      }
    });
  }

  // Every surface is at least `distance` away.
  std::array<bool, kBatch> find_inside() const {
    std::array<bool, kBatch> inside{};
    Column<double> reach{};  // negative once there is no need to look further
    scene_.around(points_, lanes_, reach, selection_, [&](int index, LaneList lanes) {
      const Object& object = scene_.objects()[index];
      if (object.marched()) {
        Column<float> values;
        FieldPoints(object, index).find_values(points_, lanes, values);
        for (const int i : lanes) inside[i] |= values[i] < 0;
      } else {
        const MeshPoints mesh(object);
        mesh::SideFinder sides(mesh.tree());
        for (const int i : lanes) {
          inside[i] = inside[i] || sides.contains(mesh.local(vector_at(points_, i)),
                                                  distance[i] * object.space().least_stretch);
        }
      }
      for (const int i : lanes) reach[i] = inside[i] ? -1 : 0;
    });
    return inside;
  }

  Column<double> distance{};
  std::array<Contact, kBatch> contacts;
  std::array<FieldContact, kBatch> on_fields;

 private:
  const Scene& scene_;
  const Selection& selection_;
  Column3<double> points_;
  std::vector<uint8_t> lanes_;
};

// Calls use(batch, points) on all threads.
template <class Use>
void for_each_batch_of(const Scene& scene, const PointArray& array, Use use) {
  if (array.count > 0) prepare_for_points(scene, array.selection);
  for_each_batch(
      array.count, kBatch, [&] { return places_of_points(array.points); },
      [&](const Batch& batch) {
        PointBatch points(scene, array, batch);
        use(batch, points);
      });
}

}  // namespace

template <class T>
void closest_points(const Scene& scene, const PointArray& array, T* distances, const Contacts& contacts) {
  for_each_batch_of(scene, array, [&](const Batch& batch, PointBatch& points) {
    points.find_nearest();
    for (int i = 0; i < batch.count; ++i) {
      const Contact& contact = points.contacts[i];
      distances[batch.row(i)] = static_cast<T>(points.distance[i]);
      contacts.all[batch.row(i)] = contact;
      if (contact.object >= 0 && contact.primitive < 0)
        contacts.on_fields[batch.row(i)] = points.on_fields[i];
    }
  });
}

template <class T>
void signed_distances(const Scene& scene, const PointArray& array, T* distances) {
  for_each_batch_of(scene, array, [&](const Batch& batch, PointBatch& points) {
    points.find_nearest();
    const auto inside = points.find_inside();
    for (int i = 0; i < batch.count; ++i)
      distances[batch.row(i)] = static_cast<T>(inside[i] ? -points.distance[i] : points.distance[i]);
  });
}

void contains(const Scene& scene, const PointArray& array, bool* results) {
  for_each_batch_of(scene, array, [&](const Batch& batch, const PointBatch& points) {
    const auto inside = points.find_inside();
    for (int i = 0; i < batch.count; ++i) results[batch.row(i)] = inside[i];
  });
}

template void closest_points(const Scene&, const PointArray&, float*, const Contacts&);
template void closest_points(const Scene&, const PointArray&, double*, const Contacts&);
template void signed_distances(const Scene&, const PointArray&, float*);
template void signed_distances(const Scene&, const PointArray&, double*);

}  // namespace shadecast
