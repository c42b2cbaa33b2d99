// Tells the surface from the other zeros of a field, and retraces batches of rays that meet those. See
// seams-inl.h.
#pragma once

#include <functional>

#include "sdf/march/march.h"

namespace shadecast::sdf {

// What the field is right beside each point. The flags are 0 or 1.
struct Neighborhoods {
  Column<float> has_inside, has_outside;
  Column3<float> inward_offset;

  bool is_in_seam(int i) const { return has_inside[i] > has_outside[i]; }
  bool is_on_flush_cut(int i) const { return has_outside[i] > has_inside[i]; }
};

// How far from 0 rounding can put the value at a point of the surface.
Column<float> get_value_errors(const MarchedField& field, const Column3<float>& points, int count);

Neighborhoods probe_neighborhoods(const MarchedField& field, const Column3<float>& points, int count);

// Finds hits with their normals and errors.
using TraceFunction = std::function<void(const LocalRays&, LocalHits&)>;

// Traces again, from just inside, the rays that start in a seam.
void retrace_from_seams(const MarchedField& field, const LocalRays& rays, const TraceFunction& trace,
                        LocalHits& hits);

// A ray that runs along a seam would pass between the solids, so it is traced again at a distance of
// `clearance` on four sides. That is 0 for the other rays.
void retrace_beside_seams(const MarchedField& field, const LocalRays& rays, const Column<float>& clearance,
                          const TraceFunction& trace, LocalHits& hits);

}  // namespace shadecast::sdf
