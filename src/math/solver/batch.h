#pragma once

#include "math/stream.h"

namespace anywarp::math {

/// Runs a routine on each member of a batch shaped like `shape`, and stores what it returns in
/// `info`, if that has an address.
void runOnBatch(const Stream& stream, const char* name, const Matrix& shape, int64_t count,
                const Vector& info, std::function<int(Host&, int64_t)> routine);

/// The same for one matrix.
void runOnMatrix(const Stream& stream, const char* name, const Matrix& shape, const Vector& info,
                 std::function<int(Host&)> routine);

}  // namespace anywarp::math
