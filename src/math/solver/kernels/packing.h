#pragma once

#include <span>

#include "math/solver/gather.h"

namespace anywarp::math {

/// Copies the operands of calls of one form side by side, launches one batch, and copies its
/// results back. If there is no memory for that, it changes nothing and returns false.
bool launchAsBatch(const Stream& stream, std::span<const SolverCall> calls);

}  // namespace anywarp::math
