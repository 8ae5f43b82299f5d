#pragma once

#include "math/kernels/parameters.h"

namespace anywarp::math {

struct SparseProductParameters {
  enum class Layout : uint8_t { ByRows, ByColumns, Coordinates };

  Layout layout;
  int ways;   // threads that share a line and a column of x
  int width;  // columns of x that a block takes side by side
  int64_t vectors, count;
  int64_t lines, entries, base, rows, columns;
  Elements starts, indices, values, x, y;
  Factor alpha, beta;
};

}  // namespace anywarp::math
