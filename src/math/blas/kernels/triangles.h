#pragma once

#include "math/blas/kernels/parameters.h"
#include "math/kernels/batch.h"

namespace anywarp::math {

/// Where a recursive algorithm cuts a side that is longer than kLeafOrder. The parts stay aligned.
inline int64_t halfOf(int64_t side) { return piecesOf(side, 2 * kLeafOrder) * kLeafOrder; }

/// One triangle of each of a batch of square matrices.
struct TriangleBatch {
  Batch matrices;
  Triangle triangle;
  Diagonal diagonal = Diagonal::Stored;

  TriangleBatch after(Transpose op) const;

  /// Replaces B by the solution X of T X = B.
  void solve(const Stream& stream, const Batch& b) const;
  /// Writes it out as a whole matrix.
  void expand(const Stream& stream, const Batch& to) const;
  /// Takes its elements from a whole matrix.
  void assign(const Stream& stream, const Batch& from) const;
};

}  // namespace anywarp::math
