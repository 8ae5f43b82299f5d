// The host has its own, which it can vectorize. A kernel has CUDA's.
#pragma once

#include <cmath>

#include "math/lanewise.h"

#ifndef __CUDACC__
#include "math/host/exponential.h"
#endif

namespace anywarp::math::dnn {

#ifdef __CUDACC__

template <typename T>
ANYWARP_LANES T logistic(T x) {
  return 1 / (1 + std::exp(-x));
}

template <typename T>
ANYWARP_LANES T hyperbolicTangent(T x) {
  return std::tanh(x);
}

ANYWARP_LANES float exponentialToLimits(float x) { return std::exp(x); }

#else

/// Unlike exponential(), it reaches zero and infinity.
ANYWARP_LANES float exponentialToLimits(float x) {
  constexpr float kLeast = -87;
  const float root = exponential(x < kLeast ? 0 : x / 2);
  return x < kLeast ? 0 : root * root;
}

#endif

ANYWARP_LANES double exponentialToLimits(double x) { return std::exp(x); }

}  // namespace anywarp::math::dnn
