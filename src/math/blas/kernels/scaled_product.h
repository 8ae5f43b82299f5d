// Products of 8-bit floats. Their factors are widened once, and multiplied as any others are.
#pragma once

#include "math/blas/kernels/parameters.h"
#include "math/stream.h"

namespace anywarp::math {

void launchScaledProduct(const Stream& stream, const ProductParameters& product,
                         const Scaling& scaling);

}  // namespace anywarp::math
