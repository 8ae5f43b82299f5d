// Batches of small matrices, with one in each SIMD lane.
#pragma once

#include "math/solver/spectral.h"

namespace anywarp::math {

bool suitsLanes(const HermitianProblem& problem);
bool suitsLanes(const SingularProblem& problem);

void solveInLanes(const Stream& stream, const HermitianProblem& problem);
void solveInLanes(const Stream& stream, const SingularProblem& problem);

}  // namespace anywarp::math
