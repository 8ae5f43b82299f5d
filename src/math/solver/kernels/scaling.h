#pragma once

#include "math/kernels/batch.h"

namespace anywarp::math {

/// Scales each matrix in place, exactly, so that its largest element is near 1. One that is not
/// finite becomes zero, so that all that follows ends, and its results become NaN.
class BatchScaling {
 public:
  BatchScaling(const Stream& stream, const Batch& matrices);

  /// `values` are those of the scaled matrices, and NaN where an iteration has failed.
  void deliverValues(const Batch& values, const Batch& to, const Batch& info,
                     int failureCode) const;
  void deliverVectors(const Batch& values, const Batch& vectors, const Batch& to) const;

 private:
  Stream stream_;
  TemporaryBatch exponents_;
};

}  // namespace anywarp::math
