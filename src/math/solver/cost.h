#pragma once

#include "math/operands.h"

namespace anywarp::math {

/// Of a routine that is cubic in the matrix's sides, for each member of a batch.
inline double costInLapack(const Matrix& shape, int64_t count) {
  // However small the matrix, a call of LAPACK takes as long as this many multiplications.
  constexpr double kCallCost = 2000;
  return count * (kCallCost + 1.0 * shape.size() * shape.shorterSide());
}

}  // namespace anywarp::math
