#pragma once

#include "math/kernels/parameters.h"

namespace anywarp::math {

struct SparseProductParameters {
  enum class Layout : uint8_t { ByRows, ByColumns, Coordinates };

  Layout layout;
  int ways;  // threads that share a line
  int64_t lines, entries, base, rows, columns;
  Elements starts, indices, values, x, y;
  Factor alpha, beta;
};

}  // namespace anywarp::math
