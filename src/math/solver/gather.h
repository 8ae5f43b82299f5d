// Programs send a batch as one call for each matrix. A call that has the form of the one before it
// on its stream, and overlaps none that is held, is held too. They then run as one batch.
#pragma once

#include <variant>

#include "math/solver/factorizations.h"
#include "math/solver/reflectors.h"
#include "math/solver/spectral.h"

namespace anywarp::math {

using SolverCall = std::variant<HermitianProblem, SingularProblem, LuFactorization, LuSolution,
                                CholeskyFactorization, CholeskySolution, QrFactorization,
                                FormedProduct, AppliedProduct>;

/// The first of a run is dispatched at once, so a lone call waits for nothing, and is told if there
/// is no memory for it.
void dispatchOrGather(const Stream& stream, const SolverCall& call);

}  // namespace anywarp::math
