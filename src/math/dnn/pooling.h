#pragma once

#include "math/dispatch.h"
#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

/// Of volumes.
struct Pool {
  enum class Kind { Maximum, MeanWithPadding, MeanWithoutPadding };

  Kind kind;
  std::array<int64_t, 3> window{1, 1, 1};
  Slides slides;
  bool propagatesNan = true;  // or else a maximum takes a NaN for minus infinity
};

void pool(const Stream& stream, const Pool& pool, const Tensor& x, const Output& y);
/// A maximum's gradient goes to the first element that has it.
void poolGradient(const Stream& stream, const Pool& pool, const Tensor& x, const Tensor& dy,
                  const Output& dx);

// Those functions check their arguments, and dispatch these.

struct Pooling {
  Pool pool;
  Tensor x;
  Output y;

  const char* name() const { return "pool"; }
  double cost() const { return 4.0 * x.elements(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

struct PoolGradient {
  Pool pool;
  Tensor x;
  Tensor dy;
  Output dx;

  const char* name() const { return "pool"; }
  double cost() const { return 4.0 * x.elements(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math::dnn
