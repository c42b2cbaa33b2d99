// The differences between Embree 3 and Embree 4, and between its packet widths.
#pragma once

#include <array>

#if SHADECAST_EMBREE_MAJOR >= 4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

namespace shadecast::mesh::embree {

#if SHADECAST_EMBREE_MAJOR >= 4
using Context = RTCRayQueryContext;
inline void initialise(Context* context) { rtcInitRayQueryContext(context); }

#define SHADECAST_QUERY(Kind, width, ray, ...)                                            \
  RTC##Kind##Arguments options;                                                           \
  rtcInit##Kind##Arguments(&options);                                                     \
  options.flags = coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT; \
  options.context = &query;                                                               \
  rtc##Kind##width(__VA_ARGS__, (ray), &options)
#else
using Context = RTCIntersectContext;
inline void initialise(Context* context) { rtcInitIntersectContext(context); }

#define SHADECAST_QUERY(Kind, width, ray, ...)                                                          \
  query.flags = coherent ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT; \
  rtc##Kind##width(__VA_ARGS__, &query, (ray))
#endif

// Embree has brought some rays to the box of a cluster.
struct Arrival {
  unsigned cluster;
  const int* valid;  // not 0 for the lanes that reach it
  RTCRayN* rays;
  unsigned width;
};

// One traversal. `arrive` shortens the rays that hit, and sets the end of a blocked one to minus infinity.
struct Query : Context {
  explicit Query(void (*callback)(Query&, const Arrival&)) : arrive(callback) { initialise(this); }

  void (*arrive)(Query&, const Arrival&);
};

// Every width has the same layout: an array of `kWidth` for each field.
template <int kWidth>
struct Packet;

#define SHADECAST_PACKET(width)                                   \
  template <>                                                     \
  struct Packet<width> : RTCRayHit##width {                       \
    alignas(64) int valid[width];                                 \
    void intersect(RTCScene scene, Query& query, bool coherent) { \
      SHADECAST_QUERY(Intersect, width, this, valid, scene);      \
    }                                                             \
    void occlude(RTCScene scene, Query& query, bool coherent) {   \
      SHADECAST_QUERY(Occluded, width, &ray, valid, scene);       \
    }                                                             \
  }
SHADECAST_PACKET(4);
SHADECAST_PACKET(8);
SHADECAST_PACKET(16);

// A single ray, laid out as RTCRayHit but spelled like a packet.
template <>
struct alignas(16) Packet<1> : RTCRayHitNt<1> {
  int valid[1];
  void intersect(RTCScene scene, Query& query, bool coherent) {
    SHADECAST_QUERY(Intersect, 1, reinterpret_cast<RTCRayHit*>(this), scene);
  }
  void occlude(RTCScene scene, Query& query, bool coherent) {
    SHADECAST_QUERY(Occluded, 1, reinterpret_cast<RTCRay*>(this), scene);
  }
};

template <int kWidth>
inline void set_ray(Packet<kWidth>& packet, int lane, const std::array<float, 3>& origin,
                    const std::array<float, 3>& direction, float start, float end) {
  auto& ray = packet.ray;
  packet.valid[lane] = start <= end ? -1 : 0;
  ray.org_x[lane] = origin[0];
  ray.org_y[lane] = origin[1];
  ray.org_z[lane] = origin[2];
  ray.dir_x[lane] = direction[0];
  ray.dir_y[lane] = direction[1];
  ray.dir_z[lane] = direction[2];
  ray.tnear[lane] = start;
  ray.tfar[lane] = end;
  ray.time[lane] = 0;
  ray.mask[lane] = ~0U;
  ray.flags[lane] = 0;
}

#undef SHADECAST_PACKET
#undef SHADECAST_QUERY

}  // namespace shadecast::mesh::embree
