#include "math/sparse/products.h"

namespace anywarp::math {

void multiplyByDense(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                     const Operand& b, const Scalar& beta, const Operand& c, int64_t count) {
  dispatch(stream, SparseDenseProduct{alpha, a, b, beta, c, count});
}

}  // namespace anywarp::math
