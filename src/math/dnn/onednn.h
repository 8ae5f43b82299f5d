// Our private copy of oneDNN, which has no threads of its own and runs on the pool's.
#pragma once

#include "math/dnn/convolution.h"

namespace anywarp::math::dnn {

/// Whether it could be loaded. Not for the pool's threads, which must not call dlopen.
bool loadOneDnn();

/// In floats.
void convolveInOneDnn(Host& host, const Convolution& convolution);

}  // namespace anywarp::math::dnn
