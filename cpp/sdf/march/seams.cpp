#include "sdf/march/seams.h"

#include "base/simd.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/march/seams.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "sdf/march/simd_march-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {
namespace {

Column<float> evaluate_at(const MarchedField& field, const Column3<float>& points, int count) {
  expr::Interpreter interpreter(field.program);
  std::ranges::copy(points, interpreter.inputs());
  interpreter.inputs()[kToleranceInput].fill(0);
  return interpreter.run(count);
}

HWY_INLINE SeamHit load_hit(const LocalHits& hits, int lane) {
  return {load(hits.t, lane), load3(hits.normal.data(), lane), load(hits.error, lane)};
}

HWY_INLINE void store_hit(const SeamHit& hit, LocalHits& hits, int lane) {
  store(hit.t, hits.t, lane);
  store3(hit.normal, hits.normal.data(), lane);
  store(hit.error, hits.error, lane);
}

// The lanes that are not `selected` become idle.
HWY_INLINE void offset_origins(Mask selected, const Vec3<Floats>& offset, LocalRays& rays, int lane) {
  const Vec3<Floats> origin = load3(rays.origin.data(), lane);
  store3(choose(selected, origin + offset, origin), rays.origin.data(), lane);
  update(hn::Not(selected), all(-1), rays.end, lane);
}

}  // namespace

void compute_value_errors(const MarchedField& field, const Column3<float>& points, int count,
                          Column<float>& errors) {
  const MarchConstants constants = field.get_constants();
  for (int i = 0; i < padded(count); i += kLanes) {
    store(field.is_distance_bound() ? get_position_error(make_record(constants), load3(points.data(), i))
                                    : all(0),
          errors, i);
  }
}

void probe_batch(const MarchedField& field, const Column3<float>& points, int count, Neighborhoods& found) {
  const MarchConstants constants = field.get_constants();
  Column<float> value_errors;
  compute_value_errors(field, points, count, value_errors);
  for (int probe = 0; probe < kSeamProbeCount; ++probe) {
    Column3<float> offsets{}, probes{};
    for (int i = 0; i < padded(count); i += kLanes) {
      const Vec3<Floats> point = load3(points.data(), i),
                         offset = get_probe_offset(all(static_cast<float>(probe)),
                                                   get_position_error(make_record(constants), point));
      store3(offset, offsets.data(), i);
      store3(point + offset, probes.data(), i);
    }
    const Column<float> values = evaluate_at(field, probes, count);
    for (int i = 0; i < padded(count); i += kLanes) {
      const Neighborhood known =
          probe == 0 ? make_empty_neighborhood()
                     : Neighborhood{load(found.has_inside, i) > all(0), load(found.has_outside, i) > all(0),
                                    load3(found.inward_offset.data(), i)};
      const Neighborhood next =
          add_probe(known, load3(offsets.data(), i), load(values, i), load(value_errors, i));
      store(hn::IfThenElseZero(next.has_inside, all(1)), found.has_inside, i);
      store(hn::IfThenElseZero(next.has_outside, all(1)), found.has_outside, i);
      store3(next.inward_offset, found.inward_offset.data(), i);
    }
  }
}

void retrace_from_inside(const MarchedField& field, const LocalRays& rays, const TraceFunction& trace,
                         LocalHits& hits) {
  Neighborhoods around;
  probe_batch(field, rays.origin, rays.count, around);
  LocalRays offset_rays = rays;
  bool any_selected = false;
  for (int i = 0; i < padded(rays.count); i += kLanes) {
    const Mask selected = hn::And(load(around.has_inside, i) > load(around.has_outside, i),
                                  hn::And(load(rays.lead, i) == all(0), load(rays.end, i) >= all(0)));
    offset_origins(selected, load3(around.inward_offset.data(), i), offset_rays, i);
    any_selected |= !hn::AllFalse(kFloats, selected);
  }
  if (!any_selected) return;
  LocalHits offset_hits;
  trace(offset_rays, offset_hits);
  for (int i = 0; i < padded(rays.count); i += kLanes) {
    const SeamHit projected = project_offset_hit(load_hit(offset_hits, i), load3(rays.direction.data(), i),
                                                 load3(around.inward_offset.data(), i));
    store_hit(choose_seam_hit(load(offset_rays.end, i) >= all(0), projected, load_hit(hits, i)), hits, i);
  }
}

void retrace_beside(const MarchedField& field, const LocalRays& rays, const Column<float>& clearance,
                    const TraceFunction& trace, LocalHits& hits) {
  for (int side = 0; side < kSeamOffsetCount; ++side) {
    LocalRays offset_rays = rays;
    Column3<float> offsets;
    for (int i = 0; i < padded(rays.count); i += kLanes) {
      const Vec3<Floats> offset =
          get_seam_offset(load3(rays.direction.data(), i), all(static_cast<float>(side)), load(clearance, i));
      store3(offset, offsets.data(), i);
      offset_origins(load(clearance, i) > all(0), offset, offset_rays, i);
    }
    // An offset origin is inside if the ray starts on a face, or inside.
    const Column<float> origin_values = evaluate_at(field, offset_rays.origin, rays.count);
    for (int i = 0; i < padded(rays.count); i += kLanes)
      update(hn::And(load(origin_values, i) < all(0), load(rays.lead, i) == all(0)), all(-1), offset_rays.end,
             i);
    LocalHits offset_hits;
    trace(offset_rays, offset_hits);
    for (int i = 0; i < padded(rays.count); i += kLanes) {
      store_hit(merge_offset_hit(load_hit(hits, i), load_hit(offset_hits, i), load3(rays.direction.data(), i),
                                 load3(offsets.data(), i), load(clearance, i)),
                hits, i);
    }
  }
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {

HWY_EXPORT(compute_value_errors);
HWY_EXPORT(probe_batch);
HWY_EXPORT(retrace_from_inside);
HWY_EXPORT(retrace_beside);

Column<float> get_value_errors(const MarchedField& field, const Column3<float>& points, int count) {
  Column<float> errors;
  HWY_DYNAMIC_DISPATCH(compute_value_errors)(field, points, count, errors);
  return errors;
}

Neighborhoods probe_neighborhoods(const MarchedField& field, const Column3<float>& points, int count) {
  Neighborhoods found;
  HWY_DYNAMIC_DISPATCH(probe_batch)(field, points, count, found);
  return found;
}

void retrace_from_seams(const MarchedField& field, const LocalRays& rays, const TraceFunction& trace,
                        LocalHits& hits) {
  HWY_DYNAMIC_DISPATCH(retrace_from_inside)(field, rays, trace, hits);
}

void retrace_beside_seams(const MarchedField& field, const LocalRays& rays, const Column<float>& clearance,
                          const TraceFunction& trace, LocalHits& hits) {
  HWY_DYNAMIC_DISPATCH(retrace_beside)(field, rays, clearance, trace, hits);
}

}  // namespace shadecast::sdf
#endif
