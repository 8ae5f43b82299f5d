// Products of a sparse matrix and dense ones. They are computed in alpha's type, or in float or
// double if that is narrow or an integer. A vector is a matrix of one column.
#pragma once

#include "math/dispatch.h"
#include "math/sparse/matrix.h"
#include "math/view.h"

namespace anywarp::math {

/// C = alpha A B + beta C, for a batch.
struct SparseDenseProduct {
  Scalar alpha;
  SparseOperand a;
  Operand b;
  Scalar beta;
  Operand c;
  int64_t count;

  const char* name() const { return "a sparse product"; }
  double cost() const { return 4.0 * count * (a.matrix.values.size + a.rows()) * c.columns(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

void multiplyByDense(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                     const Operand& b, const Scalar& beta, const Operand& c, int64_t count);

/// The same product, in the entries that C has.
void multiplySampled(const Stream& stream, const Scalar& alpha, const Operand& a, const Operand& b,
                     const Scalar& beta, const SparseMatrix& c);

}  // namespace anywarp::math
