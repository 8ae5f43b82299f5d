#include "api/cublas/arguments.h"
#include "math/blas/elementwise.h"

namespace anywarp::math::cublas {
namespace {

using Terms = RankUpdate::Terms;

/// Has B equal to A.
RankUpdate rankUpdate(Terms terms, Symmetry symmetry, Handle& handle, Triangle triangle,
                      const void* alpha, const Operand& a, const void* beta, const Matrix& c) {
  const bool hermitian = symmetry == Symmetry::Hermitian;
  if (isComplex(c.type) && a.op == (hermitian ? Transpose::Yes : Transpose::Adjoint)) {
    fail(Status::InvalidValue, "the operation does not suit the matrix's symmetry");
  }
  const Type betaType = hermitian ? realOf(c.type) : c.type;
  return {terms,
          symmetry,
          triangle,
          swapsAxes(a.op),
          handle.scalar(terms == Terms::AA ? betaType : c.type, alpha),
          a.matrices.first,
          a.matrices.first,
          handle.scalar(betaType, beta),
          c};
}

}  // namespace

/// Serves cublas<S,D,C,Z>symm_v2(Symmetry::Symmetric) cublas<C,Z>hemm_v2(Symmetry::Hermitian)
///   cublasXt<S,D,C,Z>symm(Symmetry::Symmetric) cublasXt<C,Z>hemm(Symmetry::Hermitian)
void symm(Type type, Symmetry symmetry, Handle& handle, Side side, Triangle triangle, int64_t m,
          int64_t n, const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
          const void* beta, void* c, int64_t ldc) {
  math::symm(handle.stream, symmetry, side, triangle, handle.scalar(type, alpha),
             square(type, a, side == Side::Left ? m : n, lda), matrix(type, b, m, n, ldb),
             handle.scalar(type, beta), matrix(type, c, m, n, ldc));
}

/// Serves cublas<S,D,C,Z>syrk_v2(Symmetry::Symmetric) cublas<C,Z>herk_v2(Symmetry::Hermitian)
///   cublasXt<S,D,C,Z>syrk(Symmetry::Symmetric) cublasXt<C,Z>herk(Symmetry::Hermitian)
void syrk(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, Transpose op, int64_t n,
          int64_t k, const void* alpha, const void* a, int64_t lda, const void* beta, void* c,
          int64_t ldc) {
  updateRank(handle.stream,
             rankUpdate(Terms::AA, symmetry, handle, triangle, alpha,
                        operand(op, type, a, n, k, lda), beta, square(type, c, n, ldc)));
}

/// Serves cublasCsyrk{,3m}Ex(Symmetry::Symmetric) cublasCherk{,3m}Ex(Symmetry::Hermitian)
void syrkEx(Symmetry symmetry, Handle& handle, Triangle triangle, Transpose op, int64_t n,
            int64_t k, const void* alpha, const void* a, Type aType, int64_t lda, const void* beta,
            void* c, Type cType, int64_t ldc) {
  expect(scaleTypeOf(CUBLAS_COMPUTE_32F, aType, aType, cType) == Type::C32, Status::NotSupported);
  updateRank(handle.stream,
             rankUpdate(Terms::AA, symmetry, handle, triangle, alpha,
                        operand(op, aType, a, n, k, lda), beta, square(cType, c, n, ldc)));
}

/// Serves cublas<S,D,C,Z>syr2k_v2(true, Symmetry::Symmetric)
///   cublas<C,Z>her2k_v2(true, Symmetry::Hermitian)
///   cublasXt<S,D,C,Z>syr2k(true, Symmetry::Symmetric) cublasXt<C,Z>her2k(true,
///   Symmetry::Hermitian) cublas{,Xt}<S,D,C,Z>syrkx(false, Symmetry::Symmetric)
///   cublas{,Xt}<C,Z>herkx(false, Symmetry::Hermitian)
void syr2k(Type type, bool bothTerms, Symmetry symmetry, Handle& handle, Triangle triangle,
           Transpose op, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda,
           const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc) {
  RankUpdate update =
      rankUpdate(bothTerms ? Terms::ABAndBA : Terms::AB, symmetry, handle, triangle, alpha,
                 operand(op, type, a, n, k, lda), beta, square(type, c, n, ldc));
  update.b = operand(op, type, b, n, k, ldb).matrices.first;
  updateRank(handle.stream, update);
}

/// Serves cublas<S,D,C,Z>trsm_v2 cublasXt<S,D,C,Z>trsm
void trsm(Type type, Handle& handle, Side side, Triangle triangle, Transpose op, Diagonal diagonal,
          int64_t m, int64_t n, const void* alpha, const void* a, int64_t lda, void* b,
          int64_t ldb) {
  math::trsm(handle.stream, {side, triangle, op, diagonal}, handle.scalar(type, alpha),
             {square(type, a, side == Side::Left ? m : n, lda)}, {matrix(type, b, m, n, ldb)}, 1);
}

/// Serves cublas<S,D,C,Z>trsmBatched
void trsmBatched(Type type, Handle& handle, Side side, Triangle triangle, Transpose op,
                 Diagonal diagonal, int64_t m, int64_t n, const void* alpha, const void* a,
                 int64_t lda, const void* b, int64_t ldb, int64_t count) {
  expectSizes({count});
  math::trsm(handle.stream, {side, triangle, op, diagonal}, handle.scalar(type, alpha),
             listed(square(type, a, side == Side::Left ? m : n, lda)),
             listed(matrix(type, b, m, n, ldb)), count);
}

/// Serves cublas<S,D,C,Z>trmm_v2 cublasXt<S,D,C,Z>trmm
void trmm(Type type, Handle& handle, Side side, Triangle triangle, Transpose op, Diagonal diagonal,
          int64_t m, int64_t n, const void* alpha, const void* a, int64_t lda, const void* b,
          int64_t ldb, void* c, int64_t ldc) {
  math::trmm(handle.stream, {side, triangle, op, diagonal}, handle.scalar(type, alpha),
             square(type, a, side == Side::Left ? m : n, lda), matrix(type, b, m, n, ldb),
             matrix(type, c, m, n, ldc));
}

/// Serves cublas<S,D,C,Z>geam
void geam(Type type, Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n,
          const void* alpha, const void* a, int64_t lda, const void* beta, const void* b,
          int64_t ldb, void* c, int64_t ldc) {
  const auto clashes = [&](const void* input, Transpose op, int64_t leading) {
    return input == c && c != nullptr && (op != Transpose::No || leading != ldc);
  };
  if (clashes(a, opA, lda) || clashes(b, opB, ldb)) {
    fail(Status::InvalidValue, "C is one of the inputs, in another layout");
  }
  addMatrices(handle.stream, handle.scalar(type, alpha), operand(opA, type, a, m, n, lda),
              handle.scalar(type, beta), operand(opB, type, b, m, n, ldb),
              {{matrix(type, c, m, n, ldc)}}, 1);
}

/// Serves cublas<S,D,C,Z>dgmm
void dgmm(Type type, Handle& handle, Side side, int64_t m, int64_t n, const void* a, int64_t lda,
          const void* x, int64_t incx, void* c, int64_t ldc) {
  scaleByDiagonal(handle.stream, side, matrix(type, a, m, n, lda),
                  vector(type, x, side == Side::Left ? m : n, incx), matrix(type, c, m, n, ldc));
}

}  // namespace anywarp::math::cublas
