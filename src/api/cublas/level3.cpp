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

void symm(Type type, Symmetry symmetry, Handle& handle, Side side, Triangle triangle, int64_t m,
          int64_t n, const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
          const void* beta, void* c, int64_t ldc) {
  dispatch(handle.stream, SymmetricProduct{symmetry, side, triangle, handle.scalar(type, alpha),
                                           square(type, a, side == Side::Left ? m : n, lda),
                                           matrix(type, b, m, n, ldb), handle.scalar(type, beta),
                                           matrix(type, c, m, n, ldc)});
}
SERVE_SDCZ(cublasSsymm_v2, cublasDsymm_v2, cublasCsymm_v2, cublasZsymm_v2, symm,
           Symmetry::Symmetric);
SERVE_CZ(cublasChemm_v2, cublasZhemm_v2, symm, Symmetry::Hermitian);
SERVE_SDCZ(cublasXtSsymm, cublasXtDsymm, cublasXtCsymm, cublasXtZsymm, symm, Symmetry::Symmetric);
SERVE_CZ(cublasXtChemm, cublasXtZhemm, symm, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsymm_v2_64, cublasDsymm_v2_64, cublasCsymm_v2_64, cublasZsymm_v2_64, symm,
           Symmetry::Symmetric);
SERVE_CZ(cublasChemm_v2_64, cublasZhemm_v2_64, symm, Symmetry::Hermitian);

void syrk(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, Transpose op, int64_t n,
          int64_t k, const void* alpha, const void* a, int64_t lda, const void* beta, void* c,
          int64_t ldc) {
  dispatch(handle.stream,
           rankUpdate(Terms::AA, symmetry, handle, triangle, alpha, operand(op, type, a, n, k, lda),
                      beta, square(type, c, n, ldc)));
}
SERVE_SDCZ(cublasSsyrk_v2, cublasDsyrk_v2, cublasCsyrk_v2, cublasZsyrk_v2, syrk,
           Symmetry::Symmetric);
SERVE_CZ(cublasCherk_v2, cublasZherk_v2, syrk, Symmetry::Hermitian);
SERVE_SDCZ(cublasXtSsyrk, cublasXtDsyrk, cublasXtCsyrk, cublasXtZsyrk, syrk, Symmetry::Symmetric);
SERVE_CZ(cublasXtCherk, cublasXtZherk, syrk, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsyrk_v2_64, cublasDsyrk_v2_64, cublasCsyrk_v2_64, cublasZsyrk_v2_64, syrk,
           Symmetry::Symmetric);
SERVE_CZ(cublasCherk_v2_64, cublasZherk_v2_64, syrk, Symmetry::Hermitian);

void syrkEx(Symmetry symmetry, Handle& handle, Triangle triangle, Transpose op, int64_t n,
            int64_t k, const void* alpha, const void* a, Type aType, int64_t lda, const void* beta,
            void* c, Type cType, int64_t ldc) {
  expect(scaleTypeOf(CUBLAS_COMPUTE_32F, aType, aType, cType) == Type::C32, Status::NotSupported);
  dispatch(handle.stream,
           rankUpdate(Terms::AA, symmetry, handle, triangle, alpha,
                      operand(op, aType, a, n, k, lda), beta, square(cType, c, n, ldc)));
}
SERVE(cublasCsyrkEx, syrkEx, Symmetry::Symmetric);
SERVE(cublasCsyrk3mEx, syrkEx, Symmetry::Symmetric);
SERVE(cublasCherkEx, syrkEx, Symmetry::Hermitian);
SERVE(cublasCherk3mEx, syrkEx, Symmetry::Hermitian);
SERVE(cublasCsyrkEx_64, syrkEx, Symmetry::Symmetric);
SERVE(cublasCsyrk3mEx_64, syrkEx, Symmetry::Symmetric);
SERVE(cublasCherkEx_64, syrkEx, Symmetry::Hermitian);
SERVE(cublasCherk3mEx_64, syrkEx, Symmetry::Hermitian);

void syr2k(Type type, bool bothTerms, Symmetry symmetry, Handle& handle, Triangle triangle,
           Transpose op, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda,
           const void* b, int64_t ldb, const void* beta, void* c, int64_t ldc) {
  RankUpdate update =
      rankUpdate(bothTerms ? Terms::ABAndBA : Terms::AB, symmetry, handle, triangle, alpha,
                 operand(op, type, a, n, k, lda), beta, square(type, c, n, ldc));
  update.b = operand(op, type, b, n, k, ldb).matrices.first;
  dispatch(handle.stream, update);
}
SERVE_SDCZ(cublasSsyr2k_v2, cublasDsyr2k_v2, cublasCsyr2k_v2, cublasZsyr2k_v2, syr2k, true,
           Symmetry::Symmetric);
SERVE_CZ(cublasCher2k_v2, cublasZher2k_v2, syr2k, true, Symmetry::Hermitian);
SERVE_SDCZ(cublasXtSsyr2k, cublasXtDsyr2k, cublasXtCsyr2k, cublasXtZsyr2k, syr2k, true,
           Symmetry::Symmetric);
SERVE_CZ(cublasXtCher2k, cublasXtZher2k, syr2k, true, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsyrkx, cublasDsyrkx, cublasCsyrkx, cublasZsyrkx, syr2k, false,
           Symmetry::Symmetric);
SERVE_SDCZ(cublasXtSsyrkx, cublasXtDsyrkx, cublasXtCsyrkx, cublasXtZsyrkx, syr2k, false,
           Symmetry::Symmetric);
SERVE_CZ(cublasCherkx, cublasZherkx, syr2k, false, Symmetry::Hermitian);
SERVE_CZ(cublasXtCherkx, cublasXtZherkx, syr2k, false, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsyr2k_v2_64, cublasDsyr2k_v2_64, cublasCsyr2k_v2_64, cublasZsyr2k_v2_64, syr2k,
           true, Symmetry::Symmetric);
SERVE_CZ(cublasCher2k_v2_64, cublasZher2k_v2_64, syr2k, true, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsyrkx_64, cublasDsyrkx_64, cublasCsyrkx_64, cublasZsyrkx_64, syr2k, false,
           Symmetry::Symmetric);
SERVE_CZ(cublasCherkx_64, cublasZherkx_64, syr2k, false, Symmetry::Hermitian);

void trsm(Type type, Handle& handle, Side side, Triangle triangle, Transpose op, Diagonal diagonal,
          int64_t m, int64_t n, const void* alpha, const void* a, int64_t lda, void* b,
          int64_t ldb) {
  dispatch(handle.stream, TriangularSolution{{side, triangle, op, diagonal},
                                             handle.scalar(type, alpha),
                                             {square(type, a, side == Side::Left ? m : n, lda)},
                                             {matrix(type, b, m, n, ldb)},
                                             1});
}
SERVE_SDCZ(cublasStrsm_v2, cublasDtrsm_v2, cublasCtrsm_v2, cublasZtrsm_v2, trsm);
SERVE_SDCZ(cublasXtStrsm, cublasXtDtrsm, cublasXtCtrsm, cublasXtZtrsm, trsm);
SERVE_SDCZ(cublasStrsm_v2_64, cublasDtrsm_v2_64, cublasCtrsm_v2_64, cublasZtrsm_v2_64, trsm);

void trsmBatched(Type type, Handle& handle, Side side, Triangle triangle, Transpose op,
                 Diagonal diagonal, int64_t m, int64_t n, const void* alpha, const void* a,
                 int64_t lda, const void* b, int64_t ldb, int64_t count) {
  expectSizes({count});
  dispatch(handle.stream,
           TriangularSolution{{side, triangle, op, diagonal},
                              handle.scalar(type, alpha),
                              listed(square(type, a, side == Side::Left ? m : n, lda)),
                              listed(matrix(type, b, m, n, ldb)),
                              count});
}
SERVE_SDCZ(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched,
           trsmBatched);
SERVE_SDCZ(cublasStrsmBatched_64, cublasDtrsmBatched_64, cublasCtrsmBatched_64,
           cublasZtrsmBatched_64, trsmBatched);

void trmm(Type type, Handle& handle, Side side, Triangle triangle, Transpose op, Diagonal diagonal,
          int64_t m, int64_t n, const void* alpha, const void* a, int64_t lda, const void* b,
          int64_t ldb, void* c, int64_t ldc) {
  dispatch(handle.stream, TriangularProduct{{side, triangle, op, diagonal},
                                            handle.scalar(type, alpha),
                                            square(type, a, side == Side::Left ? m : n, lda),
                                            matrix(type, b, m, n, ldb),
                                            matrix(type, c, m, n, ldc)});
}
SERVE_SDCZ(cublasStrmm_v2, cublasDtrmm_v2, cublasCtrmm_v2, cublasZtrmm_v2, trmm);
SERVE_SDCZ(cublasXtStrmm, cublasXtDtrmm, cublasXtCtrmm, cublasXtZtrmm, trmm);
SERVE_SDCZ(cublasStrmm_v2_64, cublasDtrmm_v2_64, cublasCtrmm_v2_64, cublasZtrmm_v2_64, trmm);

void geam(Type type, Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n,
          const void* alpha, const void* a, int64_t lda, const void* beta, const void* b,
          int64_t ldb, void* c, int64_t ldc) {
  const auto clashes = [&](const void* input, Transpose op, int64_t leading) {
    return input == c && c != nullptr && (op != Transpose::No || leading != ldc);
  };
  if (clashes(a, opA, lda) || clashes(b, opB, ldb)) {
    fail(Status::InvalidValue, "C is one of the inputs, in another layout");
  }
  dispatch(handle.stream, MatrixSum{handle.scalar(type, alpha),
                                    operand(opA, type, a, m, n, lda),
                                    handle.scalar(type, beta),
                                    operand(opB, type, b, m, n, ldb),
                                    {{matrix(type, c, m, n, ldc)}},
                                    1});
}
SERVE_SDCZ(cublasSgeam, cublasDgeam, cublasCgeam, cublasZgeam, geam);
SERVE_SDCZ(cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64, geam);

void dgmm(Type type, Handle& handle, Side side, int64_t m, int64_t n, const void* a, int64_t lda,
          const void* x, int64_t incx, void* c, int64_t ldc) {
  dispatch(handle.stream, DiagonalProduct{side, matrix(type, a, m, n, lda),
                                          vector(type, x, side == Side::Left ? m : n, incx),
                                          matrix(type, c, m, n, ldc)});
}
SERVE_SDCZ(cublasSdgmm, cublasDdgmm, cublasCdgmm, cublasZdgmm, dgmm);
SERVE_SDCZ(cublasSdgmm_64, cublasDdgmm_64, cublasCdgmm_64, cublasZdgmm_64, dgmm);

}  // namespace anywarp::math::cublas
