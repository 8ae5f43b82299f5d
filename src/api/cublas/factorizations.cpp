// The batched factorizations. An `info` on the host is for the arguments alone.
#include "math/solver/factorizations.h"

#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {
namespace {

struct Condition {
  bool holds;
  int argument;  // counted from 1, without the handle
};

void checkArguments(int* info, std::initializer_list<Condition> conditions) {
  for (const auto [holds, argument] : conditions) {
    if (!holds) {
      storeIfWanted(info, -argument);
      fail(Status::InvalidValue, "argument {} after the handle is not valid", argument);
    }
  }
  pointee(info) = 0;
}

Vector infoArray(Integers info, int64_t count) {
  expectSizes({count});
  return info.vector(count);
}

}  // namespace

void getrf(Type type, Handle& handle, int64_t n, const void* a, int64_t lda, Integers pivots,
           Integers info, int64_t count) {
  dispatch(handle.stream, LuFactorization{listed(square(type, a, n, lda)), pivots.vector(n * count),
                                          count, infoArray(info, count)});
}
SERVE_SDCZ(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched,
           getrf);

void getrs(Type type, Handle& handle, Transpose op, int n, int nrhs, const void* a, int lda,
           Integers pivots, const void* b, int ldb, int* info, int64_t count) {
  checkArguments(info, {{n >= 0, 2},
                        {nrhs >= 0, 3},
                        {lda >= std::max(n, 1), 5},
                        {ldb >= std::max(n, 1), 8},
                        {count >= 0, 10}});
  dispatch(handle.stream, LuSolution{op,
                                     listed(square(type, a, n, lda)),
                                     pivots.vector(n * count),
                                     listed(matrix(type, b, n, nrhs, ldb)),
                                     count,
                                     {}});
}
SERVE_SDCZ(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched,
           getrs);

void getri(Type type, Handle& handle, int64_t n, const void* a, int64_t lda, Integers pivots,
           const void* c, int64_t ldc, Integers info, int64_t count) {
  dispatch(handle.stream,
           LuInversion{listed(square(type, a, n, lda)), pivots.vector(n * count),
                       listed(square(type, c, n, ldc)), count, infoArray(info, count)});
}
SERVE_SDCZ(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched, cublasZgetriBatched,
           getri);

void matinv(Type type, Handle& handle, int64_t n, const void* a, int64_t lda, const void* c,
            int64_t ldc, Integers info, int64_t count) {
  dispatch(handle.stream,
           Inversion{listed(square(type, a, n, lda)), listed(square(type, c, n, ldc)), count,
                     infoArray(info, count)});
}
SERVE_SDCZ(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched, cublasZmatinvBatched,
           matinv);

void geqrf(Type type, Handle& handle, int m, int n, const void* a, int lda, const void* tau,
           int* info, int64_t count) {
  checkArguments(info, {{m >= 0, 1}, {n >= 0, 2}, {lda >= std::max(m, 1), 4}, {count >= 0, 7}});
  dispatch(handle.stream, QrFactorization{listed(matrix(type, a, m, n, lda)),
                                          listed(matrix(type, tau, std::min(m, n), 1, lda)),
                                          count,
                                          {}});
}
SERVE_SDCZ(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched, cublasZgeqrfBatched,
           geqrf);

void gels(Type type, Handle& handle, Transpose op, int m, int n, int nrhs, const void* a, int lda,
          const void* c, int ldc, int* info, Integers results, int64_t count) {
  checkArguments(info, {{m >= 0, 2},
                        {n >= 0, 3},
                        {nrhs >= 0, 4},
                        {lda >= std::max(m, 1), 6},
                        {ldc >= std::max(m, 1), 8},
                        {count >= 0, 11}});
  expect(op == Transpose::No && m >= n, Status::NotSupported);
  dispatch(handle.stream,
           LeastSquares{listed(matrix(type, a, m, n, lda)), listed(matrix(type, c, m, nrhs, ldc)),
                        count, results.vector(count)});
}
SERVE_SDCZ(cublasSgelsBatched, cublasDgelsBatched, cublasCgelsBatched, cublasZgelsBatched, gels);

}  // namespace anywarp::math::cublas
