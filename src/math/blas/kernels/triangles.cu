#include "math/blas/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

/// Forward substitution with a small lower triangle. Each thread has a column of B.
template <typename T>
ANYWARP_LANES void substitute(const SubstituteParameters& given) {
  __shared__ Uninitialized<T, kLeafOrder * kLeafOrder> triangle;
  __shared__ Uninitialized<T, kLeafOrder * kLeafOrder> solutions;
  const int own = threadIdx.x;
  const int order = given.shape.rows;
  for (int64_t member = blockIdx.y; member < given.shape.count; member += gridDim.y) {
    const Elements a = memberOf(given.a, member);
    const Elements b = memberOf(given.b, member);
    __syncthreads();
#pragma unroll 1
    for (int column = 0; own < order && column <= own; ++column) {
      triangle[own + column * kLeafOrder] = load<T>(a, own, column);
    }
    __syncthreads();
#pragma unroll 1
    for (int row = 0; threadInGrid() < given.shape.columns && row < order; ++row) {
      T rest = load<T>(b, row, threadInGrid());
      for (int column = 0; column < row; ++column) {
        rest = rest - triangle[row + column * kLeafOrder] * solutions[own + column * kLeafOrder];
      }
      rest = given.unitDiagonal ? rest : quotient(rest, triangle[row + row * kLeafOrder]);
      solutions[own + row * kLeafOrder] = rest;
      store(b, row, threadInGrid(), rest);
    }
  }
}

}  // namespace

ANYWARP_KERNELS(substitute, SubstituteParameters, kLeafOrder)

}  // namespace anywarp::math
