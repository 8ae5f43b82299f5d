// Level 2 of BLAS. Its general, banded, packed, symmetric and triangular matrices are all bands.
#include "math/blas/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

ANYWARP_LANES bool isStored(const Band& a, int64_t row, int64_t column) {
  return row - column <= a.below && column - row <= a.above;
}

/// As the start of a vector.
ANYWARP_LANES Elements placeOf(const Band& a, int64_t row, int64_t column) {
  Elements place = a.elements;
  const int64_t inner = a.packedTransposed ? column : row;
  const int64_t outer = a.packedTransposed ? row : column;
  const int64_t before = a.packing == Band::Packing::ByGrowingColumns
                             ? outer * (outer + 1) / 2
                             : outer * (2 * a.rows - outer - 1) / 2;
  place.start = a.packing == Band::Packing::None ? indexOf(place, row, column) : before + inner;
  return place;
}

/// It must be stored, or mirror one that is.
template <typename T>
ANYWARP_LANES T elementOf(const Band& a, int64_t row, int64_t column) {
  if (row == column && a.unitDiagonal) {
    return T{1};
  }
  const bool stored = isStored(a, row, column);
  const T value = load<T>(placeOf(a, stored ? row : column, stored ? column : row), 0);
  if (row == column && a.hermitian) {
    return T{partsOf(value).real};
  }
  return conjugateWhen(a.hermitian && !stored, value);
}

/// Neighbouring threads take neighbouring elements, whether those are in a row or in a column.
template <typename T>
ANYWARP_LANES void matrixVector(const MatrixVectorParameters& given) {
  const int height = kBlockThreads / given.ways;
  const bool downwards = given.a.elements.rowStep == 1;
  const int way = downwards ? threadIdx.x / height : threadIdx.x % given.ways;
  const int64_t row =
      int64_t{blockIdx.x} * height + (downwards ? threadIdx.x % height : threadIdx.x / given.ways);
  const int64_t reach = given.a.mirrored ? max(given.a.below, given.a.above) : 0;
  const int64_t first = max(row - max(given.a.below, reach), int64_t{0});
  const int64_t end = min(row + max(given.a.above, reach) + 1, given.a.columns);
  const T alpha = valueOf<T>(given.alpha);
  for (int64_t member = blockIdx.y; member < given.count; member += gridDim.y) {
    T sum{};
    if (row < given.a.rows && !isZero(alpha)) {
      Band a = given.a;
      a.elements = memberOf(a.elements, member);
      const Elements x = memberOf(given.x, member);
#pragma unroll 1
      for (int64_t column = first + way; column < end; column += given.ways) {
        sum = sum + elementOf<T>(a, row, column) * (x.data != 0 ? load<T>(x, column) : T{1});
      }
    }
    sum = sumWays(sum, way, given.ways, downwards ? height : 1);
    if (way == 0 && row < given.a.rows) {
      accumulate(memberOf(given.y, member), row, alpha, sum, valueOf<T>(given.beta));
    }
  }
}

template <typename T>
ANYWARP_LANES void update(const UpdateParameters& given) {
  const T alpha = valueOf<T>(given.alpha);
  const int64_t row = threadInGrid();
  if (row >= given.a.rows || isZero(alpha)) {
    return;
  }
  const T fromX = alpha * load<T>(given.x, row);
  const T fromY =
      given.twoTerms ? conjugateWhen(given.conjugates, alpha) * load<T>(given.y, row) : T{};
  for (int64_t column = blockIdx.y; column < given.a.columns; column += gridDim.y) {
    if (isStored(given.a, row, column)) {
      const Elements place = placeOf(given.a, row, column);
      T value =
          load<T>(place, 0) + fromX * conjugateWhen(given.conjugates, load<T>(given.y, column));
      if (given.twoTerms) {
        value = value + fromY * conjugateWhen(given.conjugates, load<T>(given.x, column));
      }
      store(place, 0, 0, row == column && given.a.hermitian ? T{partsOf(value).real} : value);
    }
  }
}

template <typename R>
ANYWARP_LANES R quotient(R a, R b) {
  return a / b;
}

/// Scaled, so that the divisor's square stays in range.
template <typename R>
ANYWARP_LANES Complex<R> quotient(Complex<R> a, Complex<R> b) {
  const R scale = 1 / max(fabs(b.real), fabs(b.imaginary));
  return a * scale * conjugate(b * scale) * (1 / lanewise::squaredMagnitude(b * scale));
}

/// One block, which takes a column at a time.
template <typename T>
ANYWARP_LANES void solve(const SolveParameters& given) {
  const Band& a = given.a;
  const bool lower = a.above == 0;
  for (int64_t step = 0; step < a.rows; ++step) {
    const int64_t column = lower ? step : a.rows - 1 - step;
    const T known = quotient(load<T>(given.x, column), elementOf<T>(a, column, column));
    __syncthreads();
    const int64_t reach = min(lower ? a.below : a.above, a.rows - 1 - step);
    for (int64_t away = threadIdx.x; away <= reach; away += kBlockThreads) {
      const int64_t row = lower ? column + away : column - away;
      store(given.x, row, 0,
            away == 0 ? known : load<T>(given.x, row) - elementOf<T>(a, row, column) * known);
    }
    __syncthreads();
  }
}

}  // namespace

ANYWARP_KERNELS(matrixVector, MatrixVectorParameters, kBlockThreads)
ANYWARP_KERNELS(update, UpdateParameters, kBlockThreads)
ANYWARP_KERNELS(solve, SolveParameters, kBlockThreads)

}  // namespace anywarp::math
