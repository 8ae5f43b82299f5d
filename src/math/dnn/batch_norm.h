#pragma once

#include "math/dnn/tensor.h"
#include "math/stream.h"

namespace anywarp::math::dnn {

/// `scale` and the other vectors have a value for each channel, or for each element of an image.
struct BatchNorm {
  Tensor x;
  Tensor scale;
  double epsilon;
};

void normalizeWith(const Stream& stream, const BatchNorm& norm, const Tensor& bias,
                   const Tensor& mean, const Tensor& variance, const Output& y);

/// Any of these may be absent.
struct BatchStatistics {
  Output mean;
  Output unbiasedVariance;
  Tensor savedMean;
  Tensor savedInverseDeviation;
};

void normalizeBatch(const Stream& stream, const BatchNorm& norm, const Tensor& bias,
                    const Output& y, const BatchStatistics& statistics);

/// If the saved statistics are absent, they are computed again.
void batchNormGradient(const Stream& stream, const BatchNorm& norm, const Tensor& savedMean,
                       const Tensor& savedInverseDeviation, const Tensor& dy, const Output& dx,
                       const Output& dScale, const Output& dBias);

}  // namespace anywarp::math::dnn
