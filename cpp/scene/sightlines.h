// What the rays of a picture or a shadow map meet, found strip by strip and then tile by tile.
#pragma once

#include "scene/scene.h"
#include "scene/tiles.h"

namespace shadecast {

// An object that a tile may see, and how far each ray is from it at least.
struct Sighting {
  int object;
  const double* block_skips;  // one for each block of the tile

  Column<double> skip_to() const;
};

// An object that a strip may see, and how far each of the strip's blocks is from it at least.
struct Candidate {
  int index;
  double nearest;
  std::unique_ptr<Column<double>> skip_to;  // apart, so that candidates are quick to sort

  std::optional<Sighting> seen_by(int tile) const;
};

class Sightlines {
 public:
  // `epsilon` is the marchers' tolerance in world units; by default it follows the pixels.
  Sightlines(const Scene& scene, const PixelRays& camera, std::optional<double> epsilon,
             const Selection& selection = {})
      : scene_(scene), camera_(camera), epsilon_(epsilon), selection_(selection) {}

  // Sets all but the origins and directions.
  void prepare(Rays& rays, int count) const;

  // Nearest first.
  std::vector<Candidate> find_candidates(const Region& strip) const;

  // The nearest hits of a tile's prepared rays, through its pixels' corners moved by (x, y). Their origins
  // and directions are set only if `aim` asks for that, or if they turn out to be needed. `all_in_sight` says
  // that the tile sees no other objects.
  void trace(std::span<const Sighting> sightings, bool all_in_sight, double x, double y, bool aim,
             const TraceOptions& options, Rays& rays, Hits& hits) const;

 private:
  Spread spread(double half_side) const;

  const Scene& scene_;
  const PixelRays& camera_;
  std::optional<double> epsilon_;
  Selection selection_;
};

}  // namespace shadecast
