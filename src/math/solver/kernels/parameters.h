#pragma once

#include "math/kernels/parameters.h"

namespace anywarp::math {

/// For svd, the matrix is tall.
struct SmallProblemParameters {
  static constexpr int kThreads = 32;

  Elements a, values, u, v, info;
  int64_t count;
  int rows, columns, uColumns;
  int failureCode;
};

}  // namespace anywarp::math
