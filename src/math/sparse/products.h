// Products of a sparse matrix and dense ones. They are computed in alpha's type, or in float or
// double if that is narrow or an integer. A vector is a matrix of one column.
#pragma once

#include "math/blas/view.h"
#include "math/sparse/matrix.h"
#include "math/stream.h"

namespace anywarp::math {

/// C = alpha A B + beta C, for a batch.
void multiplyByDense(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                     const Operand& b, const Scalar& beta, const Operand& c, int64_t count);

/// The same, in the entries that C has.
void multiplySampled(const Stream& stream, const Scalar& alpha, const Operand& a, const Operand& b,
                     const Scalar& beta, const SparseMatrix& c);

}  // namespace anywarp::math
