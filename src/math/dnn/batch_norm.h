#pragma once

#include "math/dispatch.h"
#include "math/dnn/tensor.h"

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

// Those functions check their arguments, and dispatch these.

struct GivenNormalization {
  BatchNorm norm;
  Tensor bias;
  Tensor mean;
  Tensor variance;
  Output y;

  const char* name() const { return "batch norm"; }
  double cost() const { return norm.x.elements(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

struct BatchNormalization {
  BatchNorm norm;
  Tensor bias;
  Output y;
  BatchStatistics statistics;

  const char* name() const { return "batch norm"; }
  double cost() const { return 3.0 * norm.x.elements(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

struct BatchNormGradient {
  BatchNorm norm;
  Tensor savedMean;
  Tensor savedInverseDeviation;
  Tensor dy;
  Output dx;
  Output dScale;
  Output dBias;

  const char* name() const { return "batch norm"; }
  double cost() const { return 5.0 * norm.x.elements(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math::dnn
