#include "math/solver/factorizations.h"

#include "api/cusolver/arguments.h"

namespace anywarp::math::cusolver {

/// Serves cusolverDn<S,D,C,Z>potrf
void potrf(Type type, Handle& handle, Triangle triangle, Given n, void* a, Given lda,
           Integers info) {
  factorCholesky(handle.stream, triangle, {square(type, a, n, lda)}, 1, info.vector(1));
}

/// Serves cusolverDnXpotrf
void potrfTyped(Handle& handle, Triangle triangle, Given n, Type type, void* a, Given lda,
                Type compute, Integers info) {
  expectTypes(type, compute == type);
  potrf(type, handle, triangle, n, a, lda, info);
}

/// Serves cusolverDn<S,D,C,Z>potrfBatched
void potrfBatched(Type type, Handle& handle, Triangle triangle, Given n, const void* a, Given lda,
                  Integers info, Given count) {
  factorCholesky(handle.stream, triangle, listed(square(type, a, n, lda)), count.within(0),
                 info.vector(count));
}

/// Serves cusolverDn<S,D,C,Z>potrs
void potrs(Type type, Handle& handle, Triangle triangle, Given n, Given nrhs, const void* a,
           Given lda, void* b, Given ldb, Integers info) {
  solveWithCholesky(handle.stream, triangle, {square(type, a, n, lda)},
                    {matrix(type, b, n, nrhs, ldb)}, 1, info.vector(1));
}

/// Serves cusolverDnXpotrs
void potrsTyped(Handle& handle, Triangle triangle, Given n, Given nrhs, Type type, const void* a,
                Given lda, Type bType, void* b, Given ldb, Integers info) {
  expectTypes(type, bType == type);
  potrs(type, handle, triangle, n, nrhs, a, lda, b, ldb, info);
}

/// Serves cusolverDn<S,D,C,Z>potrsBatched
void potrsBatched(Type type, Handle& handle, Triangle triangle, Given n, Given nrhs, const void* a,
                  Given lda, const void* b, Given ldb, Integers info, Given count) {
  solveWithCholesky(handle.stream, triangle, listed(square(type, a, n, lda)),
                    listed(matrix(type, b, n, nrhs, ldb)), count.within(0), info.vector(1));
}

/// Serves cusolverDn<S,D,C,Z>potri(invertWithCholesky) cusolverDn<S,D,C,Z>lauum(squareTriangle)
void onTriangle(Type type, decltype(squareTriangle) operation, Handle& handle, Triangle triangle,
                Given n, void* a, Given lda, Integers info) {
  operation(handle.stream, triangle, square(type, a, n, lda), info.vector(1));
}

/// Serves cusolverDnXtrtri
void trtri(Handle& handle, Triangle triangle, Diagonal diagonal, Given n, Type type, void* a,
           Given lda, Integers info) {
  expectTypes(type, true);
  invertTriangle(handle.stream, triangle, diagonal, square(type, a, n, lda), info.vector(1));
}

/// Serves cusolverDn<S,D,C,Z>getrf
void getrf(Type type, Handle& handle, Given m, Given n, void* a, Given lda, Integers pivots,
           Integers info) {
  const Matrix factors = matrix(type, a, m, n, lda);
  factorLu(handle.stream, {factors}, pivots.vector(factors.shorterSide()), 1, info.vector(1));
}

/// Serves cusolverDnXgetrf
void getrfTyped(Handle& handle, Given m, Given n, Type type, void* a, Given lda, Integers pivots,
                Type compute, Integers info) {
  expectTypes(type, compute == type);
  getrf(type, handle, m, n, a, lda, pivots, info);
}

/// Serves cusolverDn<S,D,C,Z>getrs
void getrs(Type type, Handle& handle, Transpose op, Given n, Given nrhs, const void* a, Given lda,
           Integers pivots, void* b, Given ldb, Integers info) {
  solveWithLu(handle.stream, op, {square(type, a, n, lda)}, pivots.vector(n),
              {matrix(type, b, n, nrhs, ldb)}, 1, info.vector(1));
}

/// Serves cusolverDnXgetrs
void getrsTyped(Handle& handle, Transpose op, Given n, Given nrhs, Type type, const void* a,
                Given lda, Integers pivots, Type bType, void* b, Given ldb, Integers info) {
  expectTypes(type, bType == type);
  getrs(type, handle, op, n, nrhs, a, lda, pivots, b, ldb, info);
}

/// Serves cusolverDn<S,D,C,Z>laswp
void laswp(Type type, Handle& handle, Given n, void* a, Given lda, Given first, Given last,
           const int* pivots, Given step) {
  const int64_t count = last.within(0, lda) - first.within(1) + 1;
  if (step != 0 && count > 0) {
    exchangeRows(handle.stream, matrix(type, a, last, n, lda), first,
                 vector(Type::I32, pivots + first.value - 1, count, std::abs(step.value)),
                 step < 0);
  }
}

/// Serves cusolverDn<S,D,C,Z>sytrf(factorLdl) cusolverDn<S,D,C,Z>sytri(invertWithLdl)
void onSymmetric(Type type, decltype(factorLdl) operation, Handle& handle, Triangle triangle,
                 Given n, void* a, Given lda, Integers pivots, Integers info) {
  if (pivots.data == nullptr && n > 0) {
    fail(Status::NotSupported, "LDL without pivoting is not supported. Pass an array for pivots.");
  }
  operation(handle.stream, triangle, square(type, a, n, lda), pivots.vector(n), info.vector(1));
}

/// Serves cusolverDnXsytrs
void sytrs(Handle& handle, Triangle triangle, Given n, Given nrhs, Type type, const void* a,
           Given lda, Integers pivots, Type bType, void* b, Given ldb, Integers info) {
  expectTypes(type, bType == type);
  solveWithLdl(handle.stream, triangle, square(type, a, n, lda), pivots.vector(n),
               matrix(type, b, n, nrhs, ldb), info.vector(1));
}

/// Serves cusolverDn<S,D,C,Z>geqrf
void geqrf(Type type, Handle& handle, Given m, Given n, void* a, Given lda, void* tau,
           Integers info) {
  const Matrix factors = matrix(type, a, m, n, lda);
  factorQr(handle.stream, {factors}, {math::matrix(type, tau, factors.shorterSide(), 1, lda)}, 1,
           info.vector(1));
}

/// Serves cusolverDnXgeqrf
void geqrfTyped(Handle& handle, Given m, Given n, Type type, void* a, Given lda, Type tauType,
                void* tau, Type compute, Integers info) {
  expectTypes(type, tauType == type && compute == type);
  geqrf(type, handle, m, n, a, lda, tau, info);
}

/// Serves cusolverDn<S,D>{S,H,B,X}gesv cusolverDn<C,Z>{C,E,K,Y}gesv cusolverDn<DD,ZZ>gesv
/// It factors in the full precision, which leaves nothing to refine.
void gesv(Type type, Handle& handle, Given n, Given nrhs, const void* a, Given lda, Integers pivots,
          const void* b, Given ldb, void* x, Given ldx, int* refinements, Integers info) {
  pointee(refinements) = 0;
  solve(handle.stream, square(type, a, n, lda), pivots.vector(n), matrix(type, b, n, nrhs, ldb),
        matrix(type, x, n, nrhs, ldx), info.vector(1));
}

/// Serves cusolverDn<S,D>{S,H,B,X}gels cusolverDn<C,Z>{C,E,K,Y}gels cusolverDn<DD,ZZ>gels
void gels(Type type, Handle& handle, Given m, Given n, Given nrhs, const void* a, Given lda,
          const void* b, Given ldb, void* x, Given ldx, int* refinements, Integers info) {
  n.within(0, m.within(0));
  pointee(refinements) = 0;
  solveLeastSquares(handle.stream, matrix(type, a, m, n, lda), matrix(type, b, m, nrhs, ldb),
                    matrix(type, x, n, nrhs, ldx), info.vector(1));
}

}  // namespace anywarp::math::cusolver
