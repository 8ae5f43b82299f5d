// Local response normalization, of Krizhevsky, Sutskever and Hinton (2012).
#pragma once

#include "math/dnn/tensor.h"
#include "math/stream.h"

namespace anywarp::math::dnn {

/// y = x / (k + alpha / window * the sum of the squares in a window of channels) ^ beta. An even
/// window has one more channel after its own than before.
struct ResponseNorm {
  int64_t window = 5;
  double alpha = 1e-4;
  double beta = 0.75;
  double k = 2;
};

void normalizeResponses(const Stream& stream, const ResponseNorm& norm, const Tensor& x,
                        const Output& y);
void responseNormGradient(const Stream& stream, const ResponseNorm& norm, const Tensor& x,
                          const Tensor& dy, const Output& dx);

}  // namespace anywarp::math::dnn
