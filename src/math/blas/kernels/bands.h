#pragma once

#include "math/stream.h"
#include "math/view.h"

namespace anywarp::math {

/// Launches the sums of the rows of each matrix of a batch. `sums` has a column for each.
void launchRowSums(const Stream& stream, Type arithmetic, const Operand& a, const Matrices& sums,
                   int64_t count);

}  // namespace anywarp::math
