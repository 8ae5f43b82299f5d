#pragma once

#include "math/dnn/convolution.h"

namespace anywarp::math::dnn {

/// Unfolds some lines of the images at a time into a matrix, which has a column for each channel
/// and tap, and multiplies that. It takes every shape.
void convolveByUnfolding(Host& host, const Convolution& convolution);

}  // namespace anywarp::math::dnn
