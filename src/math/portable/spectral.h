// For the problems that suit lanes. These return false for a batch that would not fill a warp: the
// host is then faster, staging included.
#pragma once

#include "math/solver/spectral.h"

namespace anywarp::math::portable {

bool solveInThreads(const Stream& stream, const HermitianProblem& problem);
bool solveInThreads(const Stream& stream, const SingularProblem& problem);

}  // namespace anywarp::math::portable
