// Calls LAPACK once for each member of a batch.
#pragma once

#include <functional>

#include "math/host/host.h"
#include "math/solver/cost.h"
#include "math/stream.h"

namespace anywarp::math {

/// Takes a member's index, and returns its `info`.
using MemberRoutine = std::function<int(Host&, int64_t)>;

/// Stores what the routine returns in `info`, if that has an address.
void computeMembers(Host& all, int64_t count, const Vector& info, const MemberRoutine& routine);

/// For an operation on one matrix that has no kernels.
void dispatchMatrix(const Stream& stream, const char* name, const Matrix& shape, const Vector& info,
                    std::function<int(Host&)> routine);

}  // namespace anywarp::math
