#include "mesh/triangles.h"

#include <cmath>

#include "base/threads.h"

namespace shadecast::mesh {

Box Triangles::bounds() const {
  if (const auto known = bounds_.get()) return *known;
  constexpr int64_t kGrain = 1 << 15;
  std::vector<Box> parts(faces.size() / kGrain + 1);
  parallel_for(std::ssize(faces), kGrain, [&](int64_t begin, int64_t end) {
    Box part;
    for (int64_t face = begin; face < end; ++face) {
      for (int index = 0; index < 3; ++index) part.extend(corner(face, index));
    }
    parts[begin / kGrain] = part;
  });
  auto box = std::make_shared<Box>();
  for (const Box& part : parts) box->extend(part);
  bounds_.set(box);
  return *box;
}

LocalFrame::LocalFrame(const Box& bounds) {
  if (bounds.isEmpty()) return;
  // A mesh around the origin is not shifted, so its detail there keeps every bit.
  shift = shift.cwiseMax(bounds.min()).cwiseMin(bounds.max());
  int exponent = 0;
  std::frexp((bounds.max() - shift).cwiseMax(shift - bounds.min()).maxCoeff(), &exponent);
  scale = std::ldexp(1.0, -std::max(exponent, -400));
}

}  // namespace shadecast::mesh
