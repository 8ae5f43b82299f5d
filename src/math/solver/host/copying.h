// What a decomposition does to a matrix on its way in and out.
#pragma once

#include <optional>

#include "math/host/host.h"
#include "math/view.h"

namespace anywarp::math {

/// The largest magnitude of a real or an imaginary part. It is not finite if any part is not.
double largestPart(const HostMatrix& a, std::optional<Triangle> triangle = {});

/// For one precision of BLAS.
void copyScaled(Host& host, const View& from, const HostMatrix& to, double factor = 1);

}  // namespace anywarp::math
