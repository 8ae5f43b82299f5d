#include "math/blas/gemm.h"

namespace anywarp::math {

void gemm(const Stream& stream, const Gemm& product) {
  if (product.d.matrices.first.size() > 0 && product.count > 0) {
    dispatch(stream, product);
  }
}

}  // namespace anywarp::math
