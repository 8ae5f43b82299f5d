// Calls LAPACK once for each member of a batch.
#pragma once

#include <functional>

#include "math/host/host.h"
#include "math/stream.h"

namespace anywarp::math {

/// Takes a member's index, and returns its `info`.
using MemberRoutine = std::function<int(Host&, int64_t)>;

double costInLapack(const Matrix& shape, int64_t count);

/// Stores what the routine returns in `info`, if that has an address.
void computeMembers(Host& all, int64_t count, const Vector& info, const MemberRoutine& routine);

/// Dispatches that, for matrices shaped like `shape`.
void dispatchBatch(const Stream& stream, const char* name, const Matrix& shape, int64_t count,
                   const Vector& info, MemberRoutine routine);

/// The same for one matrix.
void dispatchMatrix(const Stream& stream, const char* name, const Matrix& shape, const Vector& info,
                    std::function<int(Host&)> routine);

}  // namespace anywarp::math
