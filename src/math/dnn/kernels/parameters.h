#pragma once

#include "math/kernels/parameters.h"

namespace anywarp::math {

struct UnfoldParameters {
  struct Axis {
    int64_t stride;
    int size, places, taps, step, dilation, padding;
  };

  Elements volume;
  uint64_t matrix;
  Axis axes[5];  // NOLINT(modernize-avoid-c-arrays)
  Factor alpha, beta;
};

}  // namespace anywarp::math
