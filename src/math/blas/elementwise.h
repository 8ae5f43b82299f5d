#pragma once

#include "math/stream.h"
#include "math/view.h"

namespace anywarp::math {

/// C = alpha A + beta B, for a batch, computed in alpha's type or a wider one. An operand whose
/// factor is zero is not read. C may be one of the others if it is seen the same way.
void addMatrices(const Stream& stream, const Scalar& alpha, const Operand& a, const Scalar& beta,
                 const Operand& b, const Operand& c, int64_t count);

/// C = diag(x) A, or A diag(x).
void scaleByDiagonal(const Stream& stream, Side side, const Matrix& a, const Vector& x,
                     const Matrix& c);

}  // namespace anywarp::math
