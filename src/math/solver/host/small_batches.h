// Batches of small matrices, with one in each SIMD lane.
#pragma once

#include "math/host/host.h"
#include "math/solver/spectral.h"

namespace anywarp::math {

double costInLanes(const Matrix& shape, int64_t count);

/// For problems that suit lanes, on a host that hasWideVectors().
void solveInLanes(Host& host, const HermitianProblem& problem);
void solveInLanes(Host& host, const SingularProblem& problem);

}  // namespace anywarp::math
