#pragma once

#include "math/kernels/batch.h"

namespace anywarp::math {

/// A real tridiagonal matrix V diag(values) V', or an upper bidiagonal one U diag(values) V'. Its
/// largest elements are near 1, or it is zero. U and V may be complex, and have any number of
/// columns.
struct TwoDiagonals {
  Batch diagonal;
  Batch beside;
  bool singular = false;
  Batch values;
  Batch v;
  Batch u;

  void divideAndConquer(const Stream& stream) const;
};

}  // namespace anywarp::math
