// Applies the scales of 8-bit floats, once those have been widened to floats.
#pragma once

#include <atomic>

#include "math/blas/scaling.h"
#include "math/host/host.h"
#include "math/view.h"

namespace anywarp::math {

/// 1 without an address.
float readScale(Host& host, Address scale);

class HostFactorScales {
 public:
  HostFactorScales() = default;
  HostFactorScales(Host& host, const FactorScales& scales, int64_t outers, int64_t inners);

  /// What is the same for all elements. It is left to alpha.
  float common() const { return common_; }
  /// A column of the panel has one outer index. It starts at these indices of the whole.
  void apply(const View& panel, int64_t outer, int64_t inner) const;

 private:
  float scaleOf(int64_t outer, int64_t inner) const;

  FactorScales layout_;
  float common_ = 1;
  HostVector scales_;
  int64_t outers_ = 0;
  int64_t inners_ = 0;
  int64_t runLength_ = 1;
};

/// Threads may share it.
class Narrower {
 public:
  Narrower(Host& host, const Narrowing& narrowing, int64_t rows, int64_t columns);

  /// Takes contiguous floats of one column, from a `top` that is a multiple of 32, and leaves them
  /// ready to be converted to `type`.
  void scale(const HostVector& values, Type type, int64_t top, int64_t column);
  void storeMaximum(Host& host) const;

 private:
  Address maximumPlace_;
  float scale_;
  int64_t rows_;
  int64_t columns_;
  HostVector runScales_;
  std::atomic<uint32_t> maximumBits_ = 0;
};

/// Of one product.
struct HostScaling {
  HostFactorScales a;
  HostFactorScales b;
  Narrower d;
  Narrower auxiliary;
};

}  // namespace anywarp::math
