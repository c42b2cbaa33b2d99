#include "mesh/surface.h"

#include <algorithm>
#include <cmath>

#include "mesh/bvh/embree_device.h"

namespace shadecast::mesh {
namespace {

int native_width() {
  static const int width =
      rtcGetDeviceProperty(get_embree_device(), RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED) != 0  ? 16
      : rtcGetDeviceProperty(get_embree_device(), RTC_DEVICE_PROPERTY_NATIVE_RAY8_SUPPORTED) != 0 ? 8
                                                                                                  : 4;
  return width;
}

Eigen::AlignedBox3f box_of(const Cluster& cluster) {
  Eigen::AlignedBox3f box;
  for (const auto& corner : cluster.corners) {
    const auto points = Eigen::Matrix<float, kWays, 3>::Map(corner[0].data());
    box.extend(points.colwise().minCoeff().transpose()).extend(points.colwise().maxCoeff().transpose());
  }
  return box;
}

// A share of the size of a typical cluster. Any more would bring rays to too many that they miss.
float leeway_for(const Clusters& clusters) {
  std::vector<float> sizes{0};
  for (size_t i = 0; i < clusters.size(); i += 1 + clusters.size() / 256)
    sizes.push_back(box_of(clusters[i]).sizes().maxCoeff());
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  return std::min(*median * 0.2F, 0.02F);
}

template <class Arguments>
void arrive(const Arguments* arguments, RTCRayN* rays) {
  auto& query = *static_cast<embree::Query*>(arguments->context);
  query.arrive(query, {arguments->primID, arguments->valid, rays, arguments->N});
}

auto build_tree(const Clusters& clusters, float leeway) {
  struct Boxes {
    const Clusters& clusters;
    float margin;
  } boxes{clusters, kBoxMargin + leeway};  // only the build reads them
  const auto bound = [](const RTCBoundsFunctionArguments* arguments) {
    const auto& [all, margin] = *static_cast<const Boxes*>(arguments->geometryUserPtr);
    const Eigen::AlignedBox3f box = box_of(all[arguments->primID]);
    const Eigen::Array3f low = box.min().array() - margin, high = box.max().array() + margin;
    *arguments->bounds_o = {low.x(), low.y(), low.z(), 0, high.x(), high.y(), high.z(), 0};
  };
  std::unique_ptr<RTCSceneTy, void (*)(RTCScene)> tree(rtcNewScene(get_embree_device()), rtcReleaseScene);
  const std::unique_ptr<RTCGeometryTy, void (*)(RTCGeometry)> geometry(
      rtcNewGeometry(get_embree_device(), RTC_GEOMETRY_TYPE_USER), rtcReleaseGeometry);
  check_embree_error();
  rtcSetGeometryUserPrimitiveCount(geometry.get(), static_cast<unsigned>(clusters.size()));
  rtcSetGeometryUserData(geometry.get(), &boxes);
  rtcSetGeometryBoundsFunction(geometry.get(), bound, nullptr);
  rtcSetGeometryIntersectFunction(geometry.get(), [](const RTCIntersectFunctionNArguments* arguments) {
    arrive(arguments, RTCRayHitN_RayN(arguments->rayhit, arguments->N));
  });
  rtcSetGeometryOccludedFunction(geometry.get(), [](const RTCOccludedFunctionNArguments* arguments) {
    arrive(arguments, arguments->ray);
  });
  rtcCommitGeometry(geometry.get());
  rtcAttachGeometry(tree.get(), geometry.get());
  check_embree_error();
  run_embree_build([&](RTCProgressMonitorFunction monitor, void* state) {
    rtcSetSceneProgressMonitorFunction(tree.get(), monitor, state);
    rtcCommitScene(tree.get());
  });
  return tree;
}

}  // namespace

Surface::Surface(std::shared_ptr<const Triangles> triangles)
    : triangles_(std::move(triangles)),
      clusters_(triangles_->clusters()),
      leeway_(leeway_for(*clusters_)),
      tree_(build_tree(*clusters_, 0)),
      wide_tree_(clusters_->size() > 1 ? build_tree(*clusters_, leeway_ + kBoxMargin)
                                       : Tree(nullptr, nullptr)) {
  const Box box = triangles_->bounds();
  local_from_object = LocalFrame(box).local_from_object();
  focus = bounds = transformed(local_from_object, box);
}

RayTree Surface::ray_tree() const {
  return {tree_.get(), wide_tree_.get(), leeway_, clusters_.get(), native_width()};
}

void Surface::trace(const LocalRays& rays, const TraceOptions& options, LocalHits& hits) const {
  find_first_hits(ray_tree(), rays, options, hits);
}

std::vector<LocalCrossing> Surface::crossings(const LocalRays& rays, size_t most) const {
  return find_all_hits(ray_tree(), rays, most);
}

}  // namespace shadecast::mesh
