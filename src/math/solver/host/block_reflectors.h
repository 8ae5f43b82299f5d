#pragma once

#include "math/host/host.h"

namespace anywarp::math {

/// Multiplies `c` by the product of the reflectors, which lie as geqrf leaves them. What is on and
/// above the diagonal of `vectors` is lost.
void applyReflectors(Host& host, const HostMatrix& vectors, const HostVector& tau,
                     const HostMatrix& c);

}  // namespace anywarp::math
