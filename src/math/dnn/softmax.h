#pragma once

#include "math/dispatch.h"
#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

struct Softmax {
  bool logarithmic;
  bool alongChannels;  // or else over each whole member of the batch
};

void softmax(const Stream& stream, const Softmax& form, const Tensor& x, const Output& y);
void softmaxGradient(const Stream& stream, const Softmax& form, const Tensor& y, const Tensor& dy,
                     const Output& dx);

// Those functions check their arguments, and dispatch these.

struct SoftmaxPass {
  Softmax form;
  Tensor values;
  Tensor gradients;
  Output result;

  bool isGradient() const { return gradients.rank != 0; }

  const char* name() const { return "softmax"; }
  double cost() const { return (isGradient() ? 4.0 : 10.0) * values.elements(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math::dnn
