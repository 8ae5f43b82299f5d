#pragma once

#include "math/dnn/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {

/// Does nothing if the tensor is absent.
template <typename R>
ANYWARP_LANES void blend(const Blend& to, int64_t member, int64_t row, int64_t column, R result) {
  if (to.elements.data != 0) {
    Elements place = memberOf(to.elements, member);
    place.start = indexOf(place, row, column);
    accumulate(place, 0, valueOf<R>(to.alpha), result, valueOf<R>(to.beta));
  }
}

}  // namespace anywarp::math
