#pragma once

#include "math/dnn/portable/function.h"
#include "math/dnn/tensor.h"
#include "math/stream.h"

namespace anywarp::math::dnn {

/// A tensor times a factor, or without a tensor the factor alone. It is broadcast.
struct Term {
  Tensor tensor;
  double factor = 1;
};

void pointwise(const Stream& stream, const Function& function, const Term& a, const Term& b,
               const Output& y);

/// For y = function(x), an activation. Only Swish reads x, so the others may have run in place.
void activationGradient(const Stream& stream, const Function& function, const Tensor& x,
                        const Tensor& y, const Tensor& dy, const Output& dx);

/// Sums all axes but the channels.
void sumChannels(const Stream& stream, const Tensor& x, const Output& sums);

}  // namespace anywarp::math::dnn
