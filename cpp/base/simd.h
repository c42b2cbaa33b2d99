// Include this before any Highway header: it picks the targets that the module is compiled for.
#pragma once

// SSE4, AVX2, AVX-512, NEON and the baseline are enough. Each further variant costs a whole compilation,
// and scalable vectors cannot be members of a struct.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (~(HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_EMU128 | HWY_SCALAR | HWY_BASELINE_TARGETS))
#endif

#include <hwy/targets.h>
