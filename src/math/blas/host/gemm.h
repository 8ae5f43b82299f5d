#pragma once

#include "math/host/host.h"
#include "math/view.h"

namespace anywarp::math {

/// C = alpha A B + beta C for operands of one precision of BLAS, at once.
void multiply(Host& host, const Number& alpha, const View& a, const View& b, const Number& beta,
              const View& c);

}  // namespace anywarp::math
