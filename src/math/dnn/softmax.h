#pragma once

#include "math/dnn/tensor.h"
#include "math/stream.h"

namespace anywarp::math::dnn {

struct Softmax {
  bool logarithmic;
  bool alongChannels;  // or else over each whole member of the batch
};

void softmax(const Stream& stream, const Softmax& form, const Tensor& x, const Output& y);
void softmaxGradient(const Stream& stream, const Softmax& form, const Tensor& y, const Tensor& dy,
                     const Output& dx);

}  // namespace anywarp::math::dnn
