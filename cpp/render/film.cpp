#include "render/film.h"

#include <cmath>

#include "base/simd.h"
#include "material/surface_attributes.h"
#include "scene/scene.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/film.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::HWY_NAMESPACE {
namespace {

using namespace vectors::HWY_NAMESPACE;

// Stores value(lane, channel) for every pixel of a tile, if the image is wanted.
template <int kChannels, class T, class Value>
HWY_INLINE void write(const Region& region, int image_width, T* image, Value value) {
  if (image == nullptr) return;
  alignas(64) std::array<T, kBatch * kChannels> pixels;
#pragma omp simd
  for (int i = 0; i < kBatch; ++i) {
    for (int channel = 0; channel < kChannels; ++channel)
      pixels[i * kChannels + channel] = static_cast<T>(value(i, channel));
  }
  write_tile<kChannels>(pixels.data(), region, image_width, image);
}

template <class T, size_t kChannels>
HWY_INLINE void fill(const Region& region, int image_width, T* image, const std::array<T, kChannels> pixel) {
  for (int y = 0; y < region.height && image != nullptr; ++y) {
    T* row = image + (int64_t{region.y + y} * image_width + region.x) * kChannels;
    const int width = region.width;
#pragma omp simd
    for (int x = 0; x < width; ++x) {
      for (size_t channel = 0; channel < kChannels; ++channel) row[x * kChannels + channel] = pixel[channel];
    }
  }
}

}  // namespace

void lift(const Rays& rays, const Hits& hits, Surfaces& surfaces) {
  const double per_t = rays.tolerance.per_t;
  scalar::for_each_lane(kBatch, [&](int i) HWY_ATTR {
    const double t = hits.t[i] < kInfinity ? hits.t[i] : 0;
    const auto direction = scalar::get_lane(rays.direction, i);
    const auto outward = scalar::get_lane(hits.normal, i),
               normal = outward * compute_side(direction, outward);
    set_lane(normal, surfaces.normal.data(), i);
    set_lane(offset_hit_position(scalar::get_lane(rays.origin, i) + direction * t, normal, hits.error[i]),
             surfaces.position.data(), i);
    surfaces.footprint[i] = static_cast<float>(rays.footprint[i] + t * per_t);
    surfaces.layers[i] = hits.object[i] < 0 ? 0 : ~0U;
  });
  surfaces.tolerance = {0, rays.tolerance.share_of_feature, rays.tolerance.growth};
  surfaces.count = kBatch;
}

void colors(const Rgba& color, const Region& region, int image_width, float* image) {
  write<4>(region, image_width, image, [&](int i, int channel) HWY_ATTR { return color[channel][i]; });
}

void geometry(const Scene& scene, const Rays& rays, const Hits& hits, const Column<float>& openness,
              const Region& region, int width, const Images& images) {
  write<1>(region, width, images.depth, [&](int i, int) HWY_ATTR { return hits.t[i]; });
  write<1>(region, width, images.distance, [&](int i, int) HWY_ATTR {
    const double x = rays.direction[0][i], y = rays.direction[1][i], z = rays.direction[2][i];
    return hits.t[i] * std::sqrt(x * x + y * y + z * z);
  });
  write<3>(region, width, images.normal, [&](int i, int axis) HWY_ATTR { return hits.normal[axis][i]; });
  write<3>(region, width, images.position, [&](int i, int axis) HWY_ATTR {
    const double position = rays.origin[axis][i] + hits.t[i] * rays.direction[axis][i];
    return hits.t[i] < kInfinity ? position : kInfinity;
  });
  write<1>(region, width, images.object_id, [&](int i, int) HWY_ATTR { return scene.id_of(hits.object[i]); });
  write<1>(region, width, images.primitive_id, [&](int i, int) HWY_ATTR { return hits.primitive[i]; });
  write<2>(region, width, images.uv, [&](int i, int axis) HWY_ATTR {
    if (hits.primitive[i] < 0) return 0.0F;
    return scene.objects()[hits.object[i]].triangles()->texture_coordinate(hits.primitive[i], axis, hits.u[i],
                                                                           hits.v[i]);
  });
  write<1>(region, width, images.ambient_occlusion, [&](int i, int) HWY_ATTR { return openness[i]; });
  write<1>(region, width, images.steps, [&](int i, int) HWY_ATTR { return hits.steps[i]; });
  write<1>(region, width, images.exhausted, [&](int i, int) HWY_ATTR { return hits.exhausted(i); });
}

void misses(const std::array<float, 4>& background, const Region& region, int width, const Images& images) {
  fill(region, width, images.color, background);
  for (float* image : {images.depth, images.distance}) fill(region, width, image, std::array{kInfinity});
  fill(region, width, images.normal, std::array<float, 3>{});
  fill(region, width, images.position, std::array<double, 3>{kInfinity, kInfinity, kInfinity});
  for (int32_t* image : {images.object_id, images.primitive_id}) fill(region, width, image, std::array{-1});
  fill(region, width, images.uv, std::array<float, 2>{});
  fill(region, width, images.ambient_occlusion, std::array{1.0F});
  fill(region, width, images.steps, std::array{0});
  fill(region, width, images.exhausted, std::array{false});
}

}  // namespace shadecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast {

HWY_EXPORT(lift);
HWY_EXPORT(colors);
HWY_EXPORT(geometry);
HWY_EXPORT(misses);

void find_surfaces(const Rays& rays, const Hits& hits, Surfaces& surfaces) {
  HWY_DYNAMIC_DISPATCH(lift)(rays, hits, surfaces);
}

void write_color(const Rgba& color, const Region& region, int image_width, float* image) {
  HWY_DYNAMIC_DISPATCH(colors)(color, region, image_width, image);
}

void write_geometry(const Scene& scene, const Rays& rays, const Hits& hits, const Column<float>& openness,
                    const Region& region, int image_width, const Images& images) {
  HWY_DYNAMIC_DISPATCH(geometry)(scene, rays, hits, openness, region, image_width, images);
}

void write_misses(const std::array<float, 4>& background, const Region& region, int image_width,
                  const Images& images) {
  HWY_DYNAMIC_DISPATCH(misses)(background, region, image_width, images);
}

}  // namespace shadecast
#endif
