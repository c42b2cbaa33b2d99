#include "sdf/march/cone_occlusion.h"

#include "base/simd.h"
#include "expr/interpreter.h"
#include "sdf/march/march.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/march/cone_occlusion.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {

using namespace vectors::HWY_NAMESPACE;

void find_occlusion(const expr::Program& program, float lipschitz, const LocalRays& cones,
                    Column<float>& occluded_at) {
  constexpr int kAttemptCount = 4;
  const int lanes = padded(cones.count);
  const Floats growth = all(cones.tolerance_growth), per_value = all(1 / lipschitz);
  expr::Interpreter interpreter(program);
  Column<float> ts;
  for (int i = 0; i < lanes; i += kLanes) {
    store(all(0), interpreter.inputs()[kToleranceInput], i);
    store(all(kInfinity), occluded_at, i);
    store(hn::Min(load(cones.tolerance, i) * all(3), load(cones.end, i)), ts, i);
  }
  for (int attempt = 0, left = 1; attempt < kAttemptCount && left > 0; ++attempt) {
    for (int i = 0; i < lanes; i += kLanes)
      store3(load3(cones.direction.data(), i) * load(ts, i) + load3(cones.origin.data(), i),
             interpreter.inputs(), i);
    const Column<float>& values = interpreter.run(lanes);
    left = 0;
    for (int i = 0; i < lanes; i += kLanes) {
      const Floats t = load(ts, i), end = load(cones.end, i), radius = growth * t + load(cones.tolerance, i);
      const Floats excess = load(values, i) * per_value + radius * all(1.01F);
      const Floats found = hn::Min(load(occluded_at, i),
                                   hn::IfThenElse(hn::And(excess < all(0), t >= all(0)), t, all(kInfinity)));
      store(found, occluded_at, i);
      // A cone seldom meets a surface squarely, so it must go further than the depth that it lacks.
      store(at_most(end, at_least(t, excess * all(1.6F) + radius * all(0.3F) + t)), ts, i);
      left += static_cast<int>(hn::CountTrue(kFloats, hn::And(found == all(kInfinity), t < end)));
    }
  }
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {

HWY_EXPORT(find_occlusion);

void find_cone_occlusion(const expr::Program& program, float lipschitz, const LocalRays& cones,
                         Column<float>& occluded_at) {
  HWY_DYNAMIC_DISPATCH(find_occlusion)(program, lipschitz, cones, occluded_at);
}

}  // namespace shadecast::sdf
#endif
