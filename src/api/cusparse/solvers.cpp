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
SERVE_SDCZ(cusparseSbsrmm, cusparseDbsrmm, cusparseCbsrmm, cusparseZbsrmm, bsrmm);

void bsrmv(Type type, Handle& handle, bool byRows, Transpose op, int m, int n, int blocks,
           const void* alpha, Properties& properties, const void* values, const int* starts,
           const int* indices, int side, const void* x, const void* beta, void* y) {
  bsrmm(type, handle, byRows, op, Transpose::No, m, 1, n, blocks, alpha, properties, values, starts,
        indices, side, x, INT_MAX, beta, y, INT_MAX);
}
SERVE_SDCZ(cusparseSbsrmv, cusparseDbsrmv, cusparseCbsrmv, cusparseZbsrmv, bsrmv);

void zeroPivot(Handle& handle, ProgressHandle progress, int* position) {
  if (reportZeroPivot(handle.stream, progress->pivot, handle.result(Type::I32, position))) {
    throw LibraryStatus{CUSPARSE_STATUS_ZERO_PIVOT};
  }
}
SERVE(cusparseXcsrilu02_zeroPivot, zeroPivot);
SERVE(cusparseXbsrilu02_zeroPivot, zeroPivot);
SERVE(cusparseXcsric02_zeroPivot, zeroPivot);
SERVE(cusparseXbsric02_zeroPivot, zeroPivot);
SERVE(cusparseXbsrsv2_zeroPivot, zeroPivot);
SERVE(cusparseXbsrsm2_zeroPivot, zeroPivot);

void analyzeBlocks(Type type, Handle& handle, bool byRows, int m, int blocks,
                   Properties& properties, const void* /*values*/, const int* starts,
                   const int* indices, int side, ProgressHandle progress, Unused /*policy*/,
                   Unused /*buffer*/) {
  findMissingDiagonal(
      handle.stream,
      legacyMatrix(type, properties, m, m, {nullptr, starts, indices, blocks}, {{side, byRows}}),
      progress->pivot);
}
SERVE_SDCZ(cusparseSbsrilu02_analysis, cusparseDbsrilu02_analysis, cusparseCbsrilu02_analysis,
           cusparseZbsrilu02_analysis, analyzeBlocks);
SERVE_SDCZ(cusparseSbsric02_analysis, cusparseDbsric02_analysis, cusparseCbsric02_analysis,
           cusparseZbsric02_analysis, analyzeBlocks);

void analyzeRows(Type type, Handle& handle, int m, int entries, Properties& properties,
                 const void* values, const int* starts, const int* indices, ProgressHandle progress,
                 Unused /*policy*/, Unused /*buffer*/) {
  analyzeBlocks(type, handle, true, m, entries, properties, values, starts, indices, 1, progress,
                {}, {});
}
SERVE_SDCZ(cusparseScsrilu02_analysis, cusparseDcsrilu02_analysis, cusparseCcsrilu02_analysis,
           cusparseZcsrilu02_analysis, analyzeRows);
SERVE_SDCZ(cusparseScsric02_analysis, cusparseDcsric02_analysis, cusparseCcsric02_analysis,
           cusparseZcsric02_analysis, analyzeRows);

void analyzeBlockTriangle(Type type, Handle& handle, bool byRows, Transpose /*op*/, int m,
                          int blocks, Properties& properties, const void* values, const int* starts,
                          const int* indices, int side, ProgressHandle progress, Unused /*policy*/,
                          Unused /*buffer*/) {
  if (properties.diagonal == Diagonal::Stored) {
    analyzeBlocks(type, handle, byRows, m, blocks, properties, values, starts, indices, side,
                  progress, {}, {});
  }
}
SERVE_SDCZ(cusparseSbsrsv2_analysis, cusparseDbsrsv2_analysis, cusparseCbsrsv2_analysis,
           cusparseZbsrsv2_analysis, analyzeBlockTriangle);

void analyzeForMatrix(Type type, Handle& handle, bool byRows, Transpose op, Transpose /*opX*/,
                      int m, int /*n*/, int blocks, Properties& properties, const void* values,
                      const int* starts, const int* indices, int side, ProgressHandle progress,
                      Unused /*policy*/, Unused /*buffer*/) {
  analyzeBlockTriangle(type, handle, byRows, op, m, blocks, properties, values, starts, indices,
                       side, progress, {}, {});
}
SERVE_SDCZ(cusparseSbsrsm2_analysis, cusparseDbsrsm2_analysis, cusparseCbsrsm2_analysis,
           cusparseZbsrsm2_analysis, analyzeForMatrix);

void bsrsm(Type type, Handle& handle, bool byRows, Transpose op, Transpose opX, int m, int n,
           int blocks, const void* alpha, Properties& properties, const void* values,
           const int* starts, const int* indices, int side, ProgressHandle progress, const void* b,
           int ldb, void* x, int ldx, Unused /*policy*/, Unused /*buffer*/) {
  const SparseMatrix a =
      withValues(type, properties, m, m, {values, starts, indices, blocks}, {{side, byRows}});
  expect(!conjugates(opX), Status::NotSupported);
  solveSparse(handle.stream, handle.scalar(type, alpha),
              {{a, op}, properties.triangle, properties.diagonal},
              operand(opX, type, b, a.rows, n, ldb), operand(opX, type, x, a.rows, n, ldx),
              progress->pivot);
}
SERVE_SDCZ(cusparseSbsrsm2_solve, cusparseDbsrsm2_solve, cusparseCbsrsm2_solve,
           cusparseZbsrsm2_solve, bsrsm);

void bsrsv(Type type, Handle& handle, bool byRows, Transpose op, int m, int blocks,
           const void* alpha, Properties& properties, const void* values, const int* starts,
           const int* indices, int side, ProgressHandle progress, const void* b, void* x,
           Unused /*policy*/, Unused /*buffer*/) {
  bsrsm(type, handle, byRows, op, Transpose::No, m, 1, blocks, alpha, properties, values, starts,
        indices, side, progress, b, INT_MAX, x, INT_MAX, {}, {});
}
SERVE_SDCZ(cusparseSbsrsv2_solve, cusparseDbsrsv2_solve, cusparseCbsrsv2_solve,
           cusparseZbsrsv2_solve, bsrsv);

void setBoost(Type type, Handle& handle, ProgressHandle progress, int enabled,
              const double* tolerance, const void* value) {
  progress->boost.reset();
  if (enabled != 0) {
    progress->boost = {handle.scalar(Type::F64, tolerance), handle.scalar(type, value)};
  }
}
SERVE_SDCZ(cusparseScsrilu02_numericBoost, cusparseDcsrilu02_numericBoost,
           cusparseCcsrilu02_numericBoost, cusparseZcsrilu02_numericBoost, setBoost);
SERVE_SDCZ(cusparseSbsrilu02_numericBoost, cusparseDbsrilu02_numericBoost,
           cusparseCbsrilu02_numericBoost, cusparseZbsrilu02_numericBoost, setBoost);

void factorBlocks(Type type, bool cholesky, Handle& handle, bool byRows, int m, int blocks,
                  Properties& properties, void* values, const int* starts, const int* indices,
                  int side, ProgressHandle progress, Unused /*policy*/, Unused /*buffer*/) {
  SparseMatrix a =
      withValues(type, properties, m, m, {values, starts, indices, blocks}, {{side, byRows}});
  a.format = side == 1 ? Format::Csr : Format::Bsr;
  if (cholesky) {
    factorIncompleteCholesky(handle.stream, a, progress->pivot);
  } else {
    factorIncompleteLu(handle.stream, a, progress->boost, progress->pivot);
  }
}
SERVE_SDCZ(cusparseSbsrilu02, cusparseDbsrilu02, cusparseCbsrilu02, cusparseZbsrilu02, factorBlocks,
           false);
SERVE_SDCZ(cusparseSbsric02, cusparseDbsric02, cusparseCbsric02, cusparseZbsric02, factorBlocks,
           true);

void factorRows(Type type, bool cholesky, Handle& handle, int m, int entries,
                Properties& properties, void* values, const int* starts, const int* indices,
                ProgressHandle progress, Unused /*policy*/, Unused /*buffer*/) {
  factorBlocks(type, cholesky, handle, true, m, entries, properties, values, starts, indices, 1,
               progress, {}, {});
}
SERVE_SDCZ(cusparseScsrilu02, cusparseDcsrilu02, cusparseCcsrilu02, cusparseZcsrilu02, factorRows,
           false);
SERVE_SDCZ(cusparseScsric02, cusparseDcsric02, cusparseCcsric02, cusparseZcsric02, factorRows,
           true);

void gtsv(Type type, Handle& handle, int m, int n, const void* below, const void* diagonal,
          const void* above, void* b, int ldb, Unused /*buffer*/) {
  solveSystems(handle, type, {below, diagonal, above}, matrix(type, nullptr, m, 1, ldb),
               matrix(type, b, m, n, ldb), false);
}
SERVE_SDCZ(cusparseSgtsv2, cusparseDgtsv2, cusparseCgtsv2, cusparseZgtsv2, gtsv);
SERVE_SDCZ(cusparseSgtsv2_nopivot, cusparseDgtsv2_nopivot, cusparseCgtsv2_nopivot,
           cusparseZgtsv2_nopivot, gtsv);

void gtsvStrided(Type type, Handle& handle, int m, const void* below, const void* diagonal,
                 const void* above, void* x, int count, int stride, Unused /*buffer*/) {
  const Matrix sides = matrix(type, x, m, count, stride);
  solveSystems(handle, type, {below, diagonal, above}, sides, sides, false);
}
SERVE_SDCZ(cusparseSgtsv2StridedBatch, cusparseDgtsv2StridedBatch, cusparseCgtsv2StridedBatch,
           cusparseZgtsv2StridedBatch, gtsvStrided);

void gtsvInterleaved(Type type, Handle& handle, Unused /*algorithm*/, int m, const void* below,
                     const void* diagonal, const void* above, void* x, int count,
                     Unused /*buffer*/) {
  const Matrix sides = matrix(type, x, count, m, std::max(count, 1));
  solveSystems(handle, type, {below, diagonal, above}, sides, sides, true);
}
SERVE_SDCZ(cusparseSgtsvInterleavedBatch, cusparseDgtsvInterleavedBatch,
           cusparseCgtsvInterleavedBatch, cusparseZgtsvInterleavedBatch,
           unlessNull(gtsvInterleaved, CUSPARSE_STATUS_INVALID_VALUE));

void gpsvInterleaved(Type type, Handle& handle, Unused /*algorithm*/, int m, const void* lowest,
                     const void* below, const void* diagonal, const void* above,
                     const void* highest, void* x, int count, Unused /*buffer*/) {
  const Matrix sides = matrix(type, x, count, m, std::max(count, 1));
  solveSystems(handle, type, {lowest, below, diagonal, above, highest}, sides, sides, true);
}
SERVE_SDCZ(cusparseSgpsvInterleavedBatch, cusparseDgpsvInterleavedBatch,
           cusparseCgpsvInterleavedBatch, cusparseZgpsvInterleavedBatch, gpsvInterleaved);

}  // namespace anywarp::math::cusparse
