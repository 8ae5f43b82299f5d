#include "math/solver/factorizations.h"

#include "api/cusolver/arguments.h"
#include "math/solver/gather.h"

namespace anywarp::math::cusolver {

void potrf(Type type, Handle& handle, Triangle triangle, Given n, void* a, Given lda,
           Unused /*work*/, Unused /*lwork*/, Info info) {
  dispatchOrGather(handle.stream,
                   CholeskyFactorization{triangle, {square(type, a, n, lda)}, 1, info.vector(1)});
}
SERVE_SDCZ(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf, potrf);

void potrfTyped(Handle& handle, Unused /*options*/, Triangle triangle, Given n, Type type, void* a,
                Given lda, Type compute, Unused /*deviceBuffer*/, Unused /*deviceBytes*/,
                Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info) {
  expectTypes(type, compute == type);
  potrf(type, handle, triangle, n, a, lda, {}, {}, info);
}
SERVE(cusolverDnXpotrf, potrfTyped);

void potrfBatched(Type type, Handle& handle, Triangle triangle, Given n, const void* a, Given lda,
                  Info info, Given count) {
  dispatch(handle.stream, CholeskyFactorization{triangle, listed(square(type, a, n, lda)),
                                                count.within(0), info.vector(count)});
}
SERVE_SDCZ(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
           cusolverDnZpotrfBatched, potrfBatched);

void potrs(Type type, Handle& handle, Triangle triangle, Given n, Given nrhs, const void* a,
           Given lda, void* b, Given ldb, Info info) {
  dispatchOrGather(
      handle.stream,
      CholeskySolution{
          triangle, {square(type, a, n, lda)}, {matrix(type, b, n, nrhs, ldb)}, 1, info.vector(1)});
}
SERVE_SDCZ(cusolverDnSpotrs, cusolverDnDpotrs, cusolverDnCpotrs, cusolverDnZpotrs, potrs);

void potrsTyped(Handle& handle, Unused /*options*/, Triangle triangle, Given n, Given nrhs,
                Type type, const void* a, Given lda, Type bType, void* b, Given ldb, Info info) {
  expectTypes(type, bType == type);
  potrs(type, handle, triangle, n, nrhs, a, lda, b, ldb, info);
}
SERVE(cusolverDnXpotrs, potrsTyped);

void potrsBatched(Type type, Handle& handle, Triangle triangle, Given n, Given nrhs, const void* a,
                  Given lda, const void* b, Given ldb, Info info, Given count) {
  dispatch(handle.stream, CholeskySolution{triangle, listed(square(type, a, n, lda)),
                                           listed(matrix(type, b, n, nrhs, ldb)), count.within(0),
                                           info.vector(1)});
}
SERVE_SDCZ(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, cusolverDnCpotrsBatched,
           cusolverDnZpotrsBatched, potrsBatched);

void onTriangle(Type type, TriangleFunction::Kind kind, Handle& handle, Triangle triangle, Given n,
                void* a, Given lda, Unused /*work*/, Unused /*lwork*/, Info info) {
  dispatch(handle.stream, TriangleFunction{kind, triangle, Diagonal::Stored,
                                           square(type, a, n, lda), info.vector(1)});
}
SERVE_SDCZ(cusolverDnSpotri, cusolverDnDpotri, cusolverDnCpotri, cusolverDnZpotri, onTriangle,
           TriangleFunction::Kind::SquareOfInverse);
SERVE_SDCZ(cusolverDnSlauum, cusolverDnDlauum, cusolverDnClauum, cusolverDnZlauum, onTriangle,
           TriangleFunction::Kind::Square);

void trtri(Handle& handle, Triangle triangle, Diagonal diagonal, Given n, Type type, void* a,
           Given lda, Unused /*deviceBuffer*/, Unused /*deviceBytes*/, Unused /*hostBuffer*/,
           Unused /*hostBytes*/, Info info) {
  expectTypes(type, true);
  dispatch(handle.stream, TriangleFunction{TriangleFunction::Kind::Inverse, triangle, diagonal,
                                           square(type, a, n, lda), info.vector(1)});
}
SERVE(cusolverDnXtrtri, unlessNull(trtri, CUSOLVER_STATUS_INVALID_VALUE));

void getrf(Type type, Handle& handle, Given m, Given n, void* a, Given lda, Unused /*work*/,
           Integers pivots, Info info) {
  const Matrix factors = matrix(type, a, m, n, lda);
  dispatchOrGather(
      handle.stream,
      LuFactorization{{factors}, pivots.vector(factors.shorterSide()), 1, info.vector(1)});
}
SERVE_SDCZ(cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf, getrf);

void getrfTyped(Handle& handle, Unused /*options*/, Given m, Given n, Type type, void* a, Given lda,
                Integers pivots, Type compute, Unused /*deviceBuffer*/, Unused /*deviceBytes*/,
                Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info) {
  expectTypes(type, compute == type);
  getrf(type, handle, m, n, a, lda, {}, pivots, info);
}
SERVE(cusolverDnXgetrf, getrfTyped);

void getrs(Type type, Handle& handle, Transpose op, Given n, Given nrhs, const void* a, Given lda,
           Integers pivots, void* b, Given ldb, Info info) {
  dispatchOrGather(handle.stream, LuSolution{op,
                                             {square(type, a, n, lda)},
                                             pivots.vector(n),
                                             {matrix(type, b, n, nrhs, ldb)},
                                             1,
                                             info.vector(1)});
}
SERVE_SDCZ(cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs, cusolverDnZgetrs, getrs);

void getrsTyped(Handle& handle, Unused /*options*/, Transpose op, Given n, Given nrhs, Type type,
                const void* a, Given lda, Integers pivots, Type bType, void* b, Given ldb,
                Info info) {
  expectTypes(type, bType == type);
  getrs(type, handle, op, n, nrhs, a, lda, pivots, b, ldb, info);
}
SERVE(cusolverDnXgetrs, getrsTyped);

void laswp(Type type, Handle& handle, Given n, void* a, Given lda, Given first, Given last,
           const int* pivots, Given step) {
  const int64_t count = last.within(0, lda) - first.within(1) + 1;
  if (step != 0 && count > 0) {
    dispatch(handle.stream,
             RowExchange{matrix(type, a, last, n, lda), first,
                         vector(Type::I32, pivots + first.value - 1, count, std::abs(step.value)),
                         step < 0});
  }
}
SERVE_SDCZ(cusolverDnSlaswp, cusolverDnDlaswp, cusolverDnClaswp, cusolverDnZlaswp, laswp);

void onSymmetric(Type type, decltype(factorLdl) operation, Handle& handle, Triangle triangle,
                 Given n, void* a, Given lda, Integers pivots, Unused /*work*/, Unused /*lwork*/,
                 Info info) {
  if (pivots.data == nullptr && n > 0) {
    fail(Status::NotSupported, "LDL without pivoting is not supported. Pass an array for pivots.");
  }
  operation(handle.stream, triangle, square(type, a, n, lda), pivots.vector(n), info.vector(1));
}
SERVE_SDCZ(cusolverDnSsytrf, cusolverDnDsytrf, cusolverDnCsytrf, cusolverDnZsytrf, onSymmetric,
           factorLdl);
SERVE_SDCZ(cusolverDnSsytri, cusolverDnDsytri, cusolverDnCsytri, cusolverDnZsytri, onSymmetric,
           invertWithLdl);

void sytrs(Handle& handle, Triangle triangle, Given n, Given nrhs, Type type, const void* a,
           Given lda, Integers pivots, Type bType, void* b, Given ldb, Unused /*deviceBuffer*/,
           Unused /*deviceBytes*/, Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info) {
  expectTypes(type, bType == type);
  solveWithLdl(handle.stream, triangle, square(type, a, n, lda), pivots.vector(n),
               matrix(type, b, n, nrhs, ldb), info.vector(1));
}
SERVE(cusolverDnXsytrs, unlessNull(sytrs, CUSOLVER_STATUS_INVALID_VALUE));

void geqrf(Type type, Handle& handle, Given m, Given n, void* a, Given lda, void* tau,
           Unused /*work*/, Unused /*lwork*/, Info info) {
  const Matrix factors = matrix(type, a, m, n, lda);
  dispatchOrGather(
      handle.stream,
      QrFactorization{
          {factors}, {math::matrix(type, tau, factors.shorterSide(), 1, lda)}, 1, info.vector(1)});
}
SERVE_SDCZ(cusolverDnSgeqrf, cusolverDnDgeqrf, cusolverDnCgeqrf, cusolverDnZgeqrf, geqrf);

void geqrfTyped(Handle& handle, Unused /*options*/, Given m, Given n, Type type, void* a, Given lda,
                Type tauType, void* tau, Type compute, Unused /*deviceBuffer*/,
                Unused /*deviceBytes*/, Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info) {
  expectTypes(type, tauType == type && compute == type);
  geqrf(type, handle, m, n, a, lda, tau, {}, {}, info);
}
SERVE(cusolverDnXgeqrf, geqrfTyped);

/// It factors in the full precision, which leaves nothing to refine.
void gesv(Type type, Handle& handle, Given n, Given nrhs, const void* a, Given lda, Integers pivots,
          const void* b, Given ldb, void* x, Given ldx, Unused /*work*/, Unused /*workBytes*/,
          int* refinements, Info info) {
  pointee(refinements) = 0;
  dispatch(handle.stream,
           Solution{square(type, a, n, lda), pivots.vector(n), matrix(type, b, n, nrhs, ldb),
                    matrix(type, x, n, nrhs, ldx), info.vector(1)});
}
SERVE_SDCZ(cusolverDnSSgesv, cusolverDnDDgesv, cusolverDnCCgesv, cusolverDnZZgesv, gesv);
SERVE_SDCZ(cusolverDnSHgesv, cusolverDnDSgesv, cusolverDnCEgesv, cusolverDnZCgesv, gesv);
SERVE_SDCZ(cusolverDnSBgesv, cusolverDnDHgesv, cusolverDnCKgesv, cusolverDnZEgesv, gesv);
SERVE_SDCZ(cusolverDnSXgesv, cusolverDnDBgesv, cusolverDnCYgesv, cusolverDnZKgesv, gesv);
SERVE(cusolverDnDXgesv, gesv, Type::F64);
SERVE(cusolverDnZYgesv, gesv, Type::C64);

void gels(Type type, Handle& handle, Given m, Given n, Given nrhs, const void* a, Given lda,
          const void* b, Given ldb, void* x, Given ldx, Unused /*work*/, Unused /*workBytes*/,
          int* refinements, Info info) {
  n.within(0, m.within(0));
  pointee(refinements) = 0;
  dispatch(handle.stream,
           LeastSquaresOfCopies{matrix(type, a, m, n, lda), matrix(type, b, m, nrhs, ldb),
                                matrix(type, x, n, nrhs, ldx), info.vector(1)});
}
SERVE_SDCZ(cusolverDnSSgels, cusolverDnDDgels, cusolverDnCCgels, cusolverDnZZgels, gels);
SERVE_SDCZ(cusolverDnSHgels, cusolverDnDSgels, cusolverDnCEgels, cusolverDnZCgels, gels);
SERVE_SDCZ(cusolverDnSBgels, cusolverDnDHgels, cusolverDnCKgels, cusolverDnZEgels, gels);
SERVE_SDCZ(cusolverDnSXgels, cusolverDnDBgels, cusolverDnCYgels, cusolverDnZKgels, gels);
SERVE(cusolverDnDXgels, gels, Type::F64);
SERVE(cusolverDnZYgels, gels, Type::C64);

}  // namespace anywarp::math::cusolver
