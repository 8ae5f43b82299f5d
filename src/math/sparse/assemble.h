// Operations that make a sparse matrix. The program runs each twice: first to learn how many
// entries there are, and then to get them. Indices come out sorted.
#pragma once

#include <optional>

#include "math/sparse/matrix.h"
#include "math/stream.h"
#include "math/view.h"

namespace anywarp::math {

/// It gets those of these that have an address and a size.
struct Destination {
  SparseMatrix matrix;
  Result count;  // of entries, or of blocks
  Vector rowCounts;
};

/// With `dropped`, entries of up to that magnitude are left out.
void convertSparse(const Stream& stream, const SparseMatrix& from, const Destination& to,
                   std::optional<double> dropped = {});
void denseToSparse(const Stream& stream, const Operand& from, const Destination& to);
void sparseToDense(const Stream& stream, const SparseMatrix& from, const Operand& to);

/// alpha A + beta B, in CSR. Without values for it, the scalars are not read.
void addSparse(const Stream& stream, const Scalar& alpha, const SparseMatrix& a, const Scalar& beta,
               const SparseMatrix& b, const Destination& to);
/// C = alpha A B + beta C, in CSR. Unless beta is zero, C has the product's pattern.
void multiplySparse(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                    const SparseOperand& b, const Scalar& beta, const Destination& to);

}  // namespace anywarp::math
