// The older functions that multiply by a matrix of blocks, factor, and solve.
#include <climits>

#include "api/cusparse/arguments.h"
#include "math/solver/banded.h"
#include "math/sparse/products.h"

namespace anywarp::math::cusparse {
namespace {

SparseMatrix withValues(Type type, const Properties& properties, int64_t rows, int64_t columns,
                        const Arrays& arrays, std::optional<Blocks> blocks = {}) {
  array(type, arrays.values, arrays.entries);
  return legacyMatrix(type, properties, rows, columns, arrays, blocks);
}

void solveSystems(const Handle& handle, Type type, std::initializer_list<const void*> diagonals,
                  const Matrix& shape, const Matrix& sides, bool interleaved) {
  BandedSystems systems{{}, sides, interleaved};
  for (const void* diagonal : diagonals) {
    systems.diagonals.push_back(shape);
    systems.diagonals.back().data = array(type, diagonal, shape.size()).data;
  }
  solveBanded(handle.stream, systems);
}

}  // namespace

/// Serves cusparse<S,D,C,Z>bsrmm
void bsrmm(Type type, Handle& handle, bool byRows, Transpose opA, Transpose opB, int m, int n,
           int k, int blocks, const void* alpha, Properties& properties, const void* values,
           const int* starts, const int* indices, int side, const void* b, int ldb,
           const void* beta, void* c, int ldc) {
  const SparseOperand a{
      withValues(type, properties, m, k, {values, starts, indices, blocks}, {{side, byRows}}), opA};
  multiplyByDense(handle.stream, handle.scalar(type, alpha), a,
                  operand(opB, type, b, a.columns(), n, ldb), handle.scalar(type, beta),
                  {{matrix(type, c, a.rows(), n, ldc)}}, 1);
}

/// Serves cusparse<S,D,C,Z>bsrmv
void bsrmv(Type type, Handle& handle, bool byRows, Transpose op, int m, int n, int blocks,
           const void* alpha, Properties& properties, const void* values, const int* starts,
           const int* indices, int side, const void* x, const void* beta, void* y) {
  bsrmm(type, handle, byRows, op, Transpose::No, m, 1, n, blocks, alpha, properties, values, starts,
        indices, side, x, INT_MAX, beta, y, INT_MAX);
}

/// Serves cusparseX{csrilu02,bsrilu02,csric02,bsric02,bsrsv2,bsrsm2}_zeroPivot
void zeroPivot(Handle& handle, ProgressHandle progress, int* position) {
  if (reportZeroPivot(handle.stream, progress->pivot, handle.result(Type::I32, position))) {
    throw LibraryStatus{CUSPARSE_STATUS_ZERO_PIVOT};
  }
}

/// Serves cusparse<S,D,C,Z>bsr{ilu,ic}02_analysis[10]
void analyzeBlocks(Type type, Handle& handle, bool byRows, int m, int blocks,
                   Properties& properties, const void* /*values*/, const int* starts,
                   const int* indices, int side, ProgressHandle progress) {
  findMissingDiagonal(
      handle.stream,
      legacyMatrix(type, properties, m, m, {nullptr, starts, indices, blocks}, {{side, byRows}}),
      progress->pivot);
}

/// Serves cusparse<S,D,C,Z>csr{ilu,ic}02_analysis
void analyzeRows(Type type, Handle& handle, int m, int entries, Properties& properties,
                 const void* values, const int* starts, const int* indices,
                 ProgressHandle progress) {
  analyzeBlocks(type, handle, true, m, entries, properties, values, starts, indices, 1, progress);
}

/// Serves cusparse<S,D,C,Z>bsrsv2_analysis
void analyzeBlockTriangle(Type type, Handle& handle, bool byRows, Transpose /*op*/, int m,
                          int blocks, Properties& properties, const void* values, const int* starts,
                          const int* indices, int side, ProgressHandle progress) {
  if (properties.diagonal == Diagonal::Stored) {
    analyzeBlocks(type, handle, byRows, m, blocks, properties, values, starts, indices, side,
                  progress);
  }
}

/// Serves cusparse<S,D,C,Z>bsrsm2_analysis
void analyzeForMatrix(Type type, Handle& handle, bool byRows, Transpose op, Transpose /*opX*/,
                      int m, int /*n*/, int blocks, Properties& properties, const void* values,
                      const int* starts, const int* indices, int side, ProgressHandle progress) {
  analyzeBlockTriangle(type, handle, byRows, op, m, blocks, properties, values, starts, indices,
                       side, progress);
}

/// Serves cusparse<S,D,C,Z>bsrsm2_solve
void bsrsm(Type type, Handle& handle, bool byRows, Transpose op, Transpose opX, int m, int n,
           int blocks, const void* alpha, Properties& properties, const void* values,
           const int* starts, const int* indices, int side, ProgressHandle progress, const void* b,
           int ldb, void* x, int ldx) {
  const SparseMatrix a =
      withValues(type, properties, m, m, {values, starts, indices, blocks}, {{side, byRows}});
  expect(!conjugates(opX), Status::NotSupported);
  solveSparse(handle.stream, handle.scalar(type, alpha),
              {{a, op}, properties.triangle, properties.diagonal},
              operand(opX, type, b, a.rows, n, ldb), operand(opX, type, x, a.rows, n, ldx),
              progress->pivot);
}

/// Serves cusparse<S,D,C,Z>bsrsv2_solve
void bsrsv(Type type, Handle& handle, bool byRows, Transpose op, int m, int blocks,
           const void* alpha, Properties& properties, const void* values, const int* starts,
           const int* indices, int side, ProgressHandle progress, const void* b, void* x) {
  bsrsm(type, handle, byRows, op, Transpose::No, m, 1, blocks, alpha, properties, values, starts,
        indices, side, progress, b, INT_MAX, x, INT_MAX);
}

/// Serves cusparse<S,D,C,Z>{csr,bsr}ilu02_numericBoost
void setBoost(Type type, Handle& handle, ProgressHandle progress, int enabled,
              const double* tolerance, const void* value) {
  progress->boost.reset();
  if (enabled != 0) {
    progress->boost = {handle.scalar(Type::F64, tolerance), handle.scalar(type, value)};
  }
}

/// Serves cusparse<S,D,C,Z>bsrilu02(false) cusparse<S,D,C,Z>bsric02(true)
void factorBlocks(Type type, bool cholesky, Handle& handle, bool byRows, int m, int blocks,
                  Properties& properties, void* values, const int* starts, const int* indices,
                  int side, ProgressHandle progress) {
  SparseMatrix a =
      withValues(type, properties, m, m, {values, starts, indices, blocks}, {{side, byRows}});
  a.format = side == 1 ? Format::Csr : Format::Bsr;
  if (cholesky) {
    factorIncompleteCholesky(handle.stream, a, progress->pivot);
  } else {
    factorIncompleteLu(handle.stream, a, progress->boost, progress->pivot);
  }
}

/// Serves cusparse<S,D,C,Z>csrilu02(false) cusparse<S,D,C,Z>csric02(true)
void factorRows(Type type, bool cholesky, Handle& handle, int m, int entries,
                Properties& properties, void* values, const int* starts, const int* indices,
                ProgressHandle progress) {
  factorBlocks(type, cholesky, handle, true, m, entries, properties, values, starts, indices, 1,
               progress);
}

/// Serves cusparse<S,D,C,Z>gtsv2{,_nopivot}
void gtsv(Type type, Handle& handle, int m, int n, const void* below, const void* diagonal,
          const void* above, void* b, int ldb) {
  solveSystems(handle, type, {below, diagonal, above}, matrix(type, nullptr, m, 1, ldb),
               matrix(type, b, m, n, ldb), false);
}

/// Serves cusparse<S,D,C,Z>gtsv2StridedBatch
void gtsvStrided(Type type, Handle& handle, int m, const void* below, const void* diagonal,
                 const void* above, void* x, int count, int stride) {
  const Matrix sides = matrix(type, x, m, count, stride);
  solveSystems(handle, type, {below, diagonal, above}, sides, sides, false);
}

/// Serves cusparse<S,D,C,Z>gtsvInterleavedBatch
void gtsvInterleaved(Type type, Handle& handle, int m, const void* below, const void* diagonal,
                     const void* above, void* x, int count) {
  const Matrix sides = matrix(type, x, count, m, std::max(count, 1));
  solveSystems(handle, type, {below, diagonal, above}, sides, sides, true);
}

/// Serves cusparse<S,D,C,Z>gpsvInterleavedBatch
void gpsvInterleaved(Type type, Handle& handle, int m, const void* lowest, const void* below,
                     const void* diagonal, const void* above, const void* highest, void* x,
                     int count) {
  const Matrix sides = matrix(type, x, count, m, std::max(count, 1));
  solveSystems(handle, type, {lowest, below, diagonal, above, highest}, sides, sides, true);
}

}  // namespace anywarp::math::cusparse
