// eigh and svd of a batch as kernels, by each of the methods that the size chooses among.
#pragma once

#include "math/kernels/batch.h"

namespace anywarp::math {

/// A = U diag(values) V'. A Hermitian A is its lower triangle, and has no V. Any other has at least
/// as many rows as columns. A result gets as many values or vectors as it has room for, and may lie
/// where A does.
struct DecompositionBatch {
  Batch a;
  bool hermitian = false;
  Batch values;
  Batch u;
  Batch v;
  Batch info;
  int failureCode = 0;

  /// By the method below that suits it.
  void solve(const Stream& stream) const;

  /// Each is one launch.
  bool suitsThreads() const;
  void solveInThreads(const Stream& stream) const;
  bool suitsBlocks() const;
  void solveInBlocks(const Stream& stream) const;

  /// For any size. It scales the matrix, and makes it square.
  void solveByProducts(const Stream& stream) const;
};

}  // namespace anywarp::math
