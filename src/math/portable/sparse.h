#pragma once

#include "math/sparse/products.h"

namespace anywarp::math::portable {

/// For a vector, and CSR, CSC or COO. Returns false for any other product.
bool multiplyByDense(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                     const Operand& b, const Scalar& beta, const Operand& c);

}  // namespace anywarp::math::portable
