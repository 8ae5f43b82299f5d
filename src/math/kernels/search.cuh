#pragma once

#include <cstdint>

#include "math/lanewise.h"

namespace anywarp::math {

/// The first index that fails `holds`, or `end`. All that pass it must come before all that fail.
template <typename Index, typename Predicate>
ANYWARP_LANES Index firstFailing(Index first, Index end, const Predicate& holds) {
#pragma unroll 1
  while (first < end) {
    const Index middle = first + (end - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

}  // namespace anywarp::math
