// A block's own coordinates, in cells from its first node. Highway includes this once for each target.
#if defined(SHADECAST_SDF_MESHING_FRAME_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SHADECAST_SDF_MESHING_FRAME_INL_H
#undef SHADECAST_SDF_MESHING_FRAME_INL_H
#else
#define SHADECAST_SDF_MESHING_FRAME_INL_H
#endif

#include "base/vectors-inl.h"
#include "sdf/meshing/probing.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::meshing::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;
using Vectors = Vec3<Floats>;

class BlockFrame {
 public:
  BlockFrame(const PlainAffine& local_from_lattice, const Place& corner) {
    for (int axis = 0; axis < 3; ++axis) {
      corner_[axis] = static_cast<float>(local_from_lattice.point(axis, corner[0], corner[1], corner[2]));
      for (int row = 0; row < 3; ++row)
        steps_[axis][row] = static_cast<float>(local_from_lattice.rows[row][axis]);
    }
  }

  HWY_INLINE Vectors local_point(const Vectors& p) const {
    return step(0) * p.x + step(1) * p.y + step(2) * p.z + broadcast3(corner_[0], corner_[1], corner_[2]);
  }

  HWY_INLINE Vectors gradient_per_cell(const Vectors& local) const {
    return {step(0).dot(local), step(1).dot(local), step(2).dot(local)};
  }

 private:
  HWY_INLINE Vectors step(int axis) const {
    return broadcast3(steps_[axis][0], steps_[axis][1], steps_[axis][2]);
  }

  std::array<float, 3> corner_;
  std::array<std::array<float, 3>, 3> steps_;
};

}  // namespace shadecast::sdf::meshing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
