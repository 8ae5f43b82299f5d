#pragma once

#include "math/dnn/convolution.h"

namespace anywarp::math::portable {

/// Unfolds the images into a matrix with a row for each place of the filter, and multiplies by
/// GEMM.
void convolve(const Stream& stream, const dnn::Convolution& convolution);

}  // namespace anywarp::math::portable
