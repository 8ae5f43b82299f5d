#pragma once

#include "math/dispatch.h"
#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

/// y is the cross-correlation of x with w. All three are volumes. If w has fewer channels than x,
/// those are in groups.
struct Convolution {
  /// The one that is written. For x and w it is a gradient, and then y is one too.
  enum class Result { Y, X, W };

  int64_t groups() const { return x.size(1) / w.size(1); }
  Output output() const { return {std::array{y, x, w}[static_cast<int>(result)], alpha, beta}; }
  /// Throws unless the sizes go together, and the types are supported.
  void check() const;

  Result result;
  Tensor x;
  Tensor w;
  Tensor y;
  Slides slides;
  double alpha = 1;
  double beta = 0;

  const char* name() const { return "convolution"; }
  double cost() const { return 1.0 * y.elements() * w.elements(1); }
  /// Through oneDNN.
  Verdict suitsHost() const;
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// Types narrower than float are multiplied and summed in float.
void convolve(const Stream& stream, const Convolution& convolution);

}  // namespace anywarp::math::dnn
