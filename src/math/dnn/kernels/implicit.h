#pragma once

#include "math/dnn/convolution.h"

namespace anywarp::math::dnn {

/// Whether its coordinates fit a Gather.
bool canGather(const Convolution& convolution);
/// As products whose factors are read from the tensors themselves.
void launchImplicitly(const Stream& stream, const Convolution& convolution);

}  // namespace anywarp::math::dnn
