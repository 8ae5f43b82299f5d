#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {
namespace {

using Form = StoredTriangle::Form;

void expectStep(int64_t step) {
  if (step == 0) {
    fail(Status::InvalidValue, "a vector's increment is 0");
  }
}

Vector steppingVector(Type type, const void* data, int64_t size, int64_t step) {
  expectSizes({size});
  expectStep(step);
  return vector(type, data, size, step);
}

Vectors vectorBatch(Type type, const void* data, int64_t size, int64_t step, int64_t stride,
                    bool isList) {
  expectStep(step);
  return {{matrix(type, data, 1, size, std::abs(step)), stride, isList}, step < 0};
}

StoredTriangle full(Type type, Triangle triangle, int64_t n, const void* a, int64_t lda) {
  return {Form::Full, triangle, n, square(type, a, n, lda)};
}

StoredTriangle banded(Type type, Triangle triangle, int64_t n, int64_t k, const void* a,
                      int64_t lda) {
  expectSizes({k});
  return {Form::Banded, triangle, n, matrix(type, a, k + 1, n, lda)};
}

StoredTriangle packed(Type type, Triangle triangle, int64_t n, const void* a) {
  expectSizes({n});
  const int64_t size = n * (n + 1) / 2;
  return {Form::Packed, triangle, n, {type, addressOf(a), size, 1, size}};
}

void multiplySymmetric(Handle& handle, Symmetry symmetry, const void* alpha,
                       const StoredTriangle& a, const void* x, int64_t incx, const void* beta,
                       void* y, int64_t incy) {
  const Type type = a.storage.type;
  math::symv(handle.stream, symmetry, handle.scalar(type, alpha), a,
             steppingVector(type, x, a.order, incx), handle.scalar(type, beta),
             steppingVector(type, y, a.order, incy));
}

/// `strides` are those of A, x and y.
void multiplyBatch(Type inputs, Type output, Handle& handle, Transpose op, int64_t m, int64_t n,
                   const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
                   const void* beta, const void* y, int64_t incy, int64_t count,
                   const std::array<int64_t, 3>& strides, bool isList) {
  expectSizes({count});
  const Type scale = arithmeticOf(inputs);
  math::gemv(handle.stream, op, handle.scalar(scale, alpha),
             {matrix(inputs, a, m, n, lda), strides[0], isList},
             vectorBatch(inputs, x, swapsAxes(op) ? m : n, incx, strides[1], isList),
             handle.scalar(scale, beta),
             vectorBatch(output, y, swapsAxes(op) ? n : m, incy, strides[2], isList), count);
}

}  // namespace

void gemv(Type type, Handle& handle, Transpose op, int64_t m, int64_t n, const void* alpha,
          const void* a, int64_t lda, const void* x, int64_t incx, const void* beta, void* y,
          int64_t incy) {
  multiplyBatch(type, type, handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy, 1, {}, false);
}
SERVE_SDCZ(cublasSgemv_v2, cublasDgemv_v2, cublasCgemv_v2, cublasZgemv_v2, gemv);
SERVE_SDCZ(cublasSgemv_v2_64, cublasDgemv_v2_64, cublasCgemv_v2_64, cublasZgemv_v2_64, gemv);

void gemvBatched(Type type, bool intoFloat, Handle& handle, Transpose op, int64_t m, int64_t n,
                 const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
                 const void* beta, const void* y, int64_t incy, int64_t count) {
  multiplyBatch(type, intoFloat ? Type::F32 : type, handle, op, m, n, alpha, a, lda, x, incx, beta,
                y, incy, count, {}, true);
}
SERVE_SDCZ(cublasSgemvBatched, cublasDgemvBatched, cublasCgemvBatched, cublasZgemvBatched,
           gemvBatched, false);
SERVE(cublasHSHgemvBatched, gemvBatched, Type::F16, false);
SERVE(cublasHSSgemvBatched, gemvBatched, Type::F16, true);
SERVE(cublasTSTgemvBatched, gemvBatched, Type::BF16, false);
SERVE(cublasTSSgemvBatched, gemvBatched, Type::BF16, true);
SERVE_SDCZ(cublasSgemvBatched_64, cublasDgemvBatched_64, cublasCgemvBatched_64,
           cublasZgemvBatched_64, gemvBatched, false);
SERVE(cublasHSHgemvBatched_64, gemvBatched, Type::F16, false);
SERVE(cublasHSSgemvBatched_64, gemvBatched, Type::F16, true);
SERVE(cublasTSTgemvBatched_64, gemvBatched, Type::BF16, false);
SERVE(cublasTSSgemvBatched_64, gemvBatched, Type::BF16, true);

void gemvStrided(Type type, bool intoFloat, Handle& handle, Transpose op, int64_t m, int64_t n,
                 const void* alpha, const void* a, int64_t lda, int64_t strideA, const void* x,
                 int64_t incx, int64_t strideX, const void* beta, void* y, int64_t incy,
                 int64_t strideY, int64_t count) {
  multiplyBatch(type, intoFloat ? Type::F32 : type, handle, op, m, n, alpha, a, lda, x, incx, beta,
                y, incy, count, {strideA, strideX, strideY}, false);
}
SERVE_SDCZ(cublasSgemvStridedBatched, cublasDgemvStridedBatched, cublasCgemvStridedBatched,
           cublasZgemvStridedBatched, gemvStrided, false);
SERVE(cublasHSHgemvStridedBatched, gemvStrided, Type::F16, false);
SERVE(cublasHSSgemvStridedBatched, gemvStrided, Type::F16, true);
SERVE(cublasTSTgemvStridedBatched, gemvStrided, Type::BF16, false);
SERVE(cublasTSSgemvStridedBatched, gemvStrided, Type::BF16, true);
SERVE_SDCZ(cublasSgemvStridedBatched_64, cublasDgemvStridedBatched_64, cublasCgemvStridedBatched_64,
           cublasZgemvStridedBatched_64, gemvStrided, false);
SERVE(cublasHSHgemvStridedBatched_64, gemvStrided, Type::F16, false);
SERVE(cublasHSSgemvStridedBatched_64, gemvStrided, Type::F16, true);
SERVE(cublasTSTgemvStridedBatched_64, gemvStrided, Type::BF16, false);
SERVE(cublasTSSgemvStridedBatched_64, gemvStrided, Type::BF16, true);

void gbmv(Type type, Handle& handle, Transpose op, int64_t m, int64_t n, int64_t kl, int64_t ku,
          const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
          const void* beta, void* y, int64_t incy) {
  expectSizes({kl, ku});
  math::gbmv(handle.stream, op, handle.scalar(type, alpha), matrix(type, a, kl + ku + 1, n, lda),
             kl, steppingVector(type, x, swapsAxes(op) ? m : n, incx), handle.scalar(type, beta),
             steppingVector(type, y, swapsAxes(op) ? n : m, incy));
}
SERVE_SDCZ(cublasSgbmv_v2, cublasDgbmv_v2, cublasCgbmv_v2, cublasZgbmv_v2, gbmv);
SERVE_SDCZ(cublasSgbmv_v2_64, cublasDgbmv_v2_64, cublasCgbmv_v2_64, cublasZgbmv_v2_64, gbmv);

void symv(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, int64_t n,
          const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
          const void* beta, void* y, int64_t incy) {
  multiplySymmetric(handle, symmetry, alpha, full(type, triangle, n, a, lda), x, incx, beta, y,
                    incy);
}
SERVE_SDCZ(cublasSsymv_v2, cublasDsymv_v2, cublasCsymv_v2, cublasZsymv_v2, symv,
           Symmetry::Symmetric);
SERVE_CZ(cublasChemv_v2, cublasZhemv_v2, symv, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsymv_v2_64, cublasDsymv_v2_64, cublasCsymv_v2_64, cublasZsymv_v2_64, symv,
           Symmetry::Symmetric);
SERVE_CZ(cublasChemv_v2_64, cublasZhemv_v2_64, symv, Symmetry::Hermitian);

void hbmv(Type type, Handle& handle, Triangle triangle, int64_t n, int64_t k, const void* alpha,
          const void* a, int64_t lda, const void* x, int64_t incx, const void* beta, void* y,
          int64_t incy) {
  multiplySymmetric(handle, Symmetry::Hermitian, alpha, banded(type, triangle, n, k, a, lda), x,
                    incx, beta, y, incy);
}
SERVE_SDCZ(cublasSsbmv_v2, cublasDsbmv_v2, cublasChbmv_v2, cublasZhbmv_v2, hbmv);
SERVE_SDCZ(cublasSsbmv_v2_64, cublasDsbmv_v2_64, cublasChbmv_v2_64, cublasZhbmv_v2_64, hbmv);

void hpmv(Type type, Handle& handle, Triangle triangle, int64_t n, const void* alpha, const void* a,
          const void* x, int64_t incx, const void* beta, void* y, int64_t incy) {
  multiplySymmetric(handle, Symmetry::Hermitian, alpha, packed(type, triangle, n, a), x, incx, beta,
                    y, incy);
}
SERVE_SDCZ(cublasSspmv_v2, cublasDspmv_v2, cublasChpmv_v2, cublasZhpmv_v2, hpmv);
SERVE_SDCZ(cublasSspmv_v2_64, cublasDspmv_v2_64, cublasChpmv_v2_64, cublasZhpmv_v2_64, hpmv);

void applyFull(Type type, TriangularAction action, Handle& handle, Triangle triangle, Transpose op,
               Diagonal diagonal, int64_t n, const void* a, int64_t lda, void* x, int64_t incx) {
  applyTriangle(handle.stream, action, op, diagonal, full(type, triangle, n, a, lda),
                steppingVector(type, x, n, incx));
}
SERVE_SDCZ(cublasStrmv_v2, cublasDtrmv_v2, cublasCtrmv_v2, cublasZtrmv_v2, applyFull,
           TriangularAction::Multiply);
SERVE_SDCZ(cublasStrsv_v2, cublasDtrsv_v2, cublasCtrsv_v2, cublasZtrsv_v2, applyFull,
           TriangularAction::Solve);
SERVE_SDCZ(cublasStrmv_v2_64, cublasDtrmv_v2_64, cublasCtrmv_v2_64, cublasZtrmv_v2_64, applyFull,
           TriangularAction::Multiply);
SERVE_SDCZ(cublasStrsv_v2_64, cublasDtrsv_v2_64, cublasCtrsv_v2_64, cublasZtrsv_v2_64, applyFull,
           TriangularAction::Solve);

void applyBanded(Type type, TriangularAction action, Handle& handle, Triangle triangle,
                 Transpose op, Diagonal diagonal, int64_t n, int64_t k, const void* a, int64_t lda,
                 void* x, int64_t incx) {
  applyTriangle(handle.stream, action, op, diagonal, banded(type, triangle, n, k, a, lda),
                steppingVector(type, x, n, incx));
}
SERVE_SDCZ(cublasStbmv_v2, cublasDtbmv_v2, cublasCtbmv_v2, cublasZtbmv_v2, applyBanded,
           TriangularAction::Multiply);
SERVE_SDCZ(cublasStbsv_v2, cublasDtbsv_v2, cublasCtbsv_v2, cublasZtbsv_v2, applyBanded,
           TriangularAction::Solve);
SERVE_SDCZ(cublasStbmv_v2_64, cublasDtbmv_v2_64, cublasCtbmv_v2_64, cublasZtbmv_v2_64, applyBanded,
           TriangularAction::Multiply);
SERVE_SDCZ(cublasStbsv_v2_64, cublasDtbsv_v2_64, cublasCtbsv_v2_64, cublasZtbsv_v2_64, applyBanded,
           TriangularAction::Solve);

void applyPacked(Type type, TriangularAction action, Handle& handle, Triangle triangle,
                 Transpose op, Diagonal diagonal, int64_t n, const void* a, void* x, int64_t incx) {
  applyTriangle(handle.stream, action, op, diagonal, packed(type, triangle, n, a),
                steppingVector(type, x, n, incx));
}
SERVE_SDCZ(cublasStpmv_v2, cublasDtpmv_v2, cublasCtpmv_v2, cublasZtpmv_v2, applyPacked,
           TriangularAction::Multiply);
SERVE_SDCZ(cublasStpsv_v2, cublasDtpsv_v2, cublasCtpsv_v2, cublasZtpsv_v2, applyPacked,
           TriangularAction::Solve);
SERVE_SDCZ(cublasStpmv_v2_64, cublasDtpmv_v2_64, cublasCtpmv_v2_64, cublasZtpmv_v2_64, applyPacked,
           TriangularAction::Multiply);
SERVE_SDCZ(cublasStpsv_v2_64, cublasDtpsv_v2_64, cublasCtpsv_v2_64, cublasZtpsv_v2_64, applyPacked,
           TriangularAction::Solve);

void ger(Type type, bool conjugate, Handle& handle, int64_t m, int64_t n, const void* alpha,
         const void* x, int64_t incx, const void* y, int64_t incy, void* a, int64_t lda) {
  math::ger(handle.stream, conjugate, handle.scalar(type, alpha), steppingVector(type, x, m, incx),
            steppingVector(type, y, n, incy), matrix(type, a, m, n, lda));
}
SERVE_SDCZ(cublasSger_v2, cublasDger_v2, cublasCgeru_v2, cublasZgeru_v2, ger, false);
SERVE_CZ(cublasCgerc_v2, cublasZgerc_v2, ger, true);
SERVE_SDCZ(cublasSger_v2_64, cublasDger_v2_64, cublasCgeru_v2_64, cublasZgeru_v2_64, ger, false);
SERVE_CZ(cublasCgerc_v2_64, cublasZgerc_v2_64, ger, true);

void syr(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, int64_t n,
         const void* alpha, const void* x, int64_t incx, void* a, int64_t lda) {
  math::syr(handle.stream, symmetry,
            handle.scalar(symmetry == Symmetry::Hermitian ? realOf(type) : type, alpha),
            steppingVector(type, x, n, incx), full(type, triangle, n, a, lda));
}
SERVE_SDCZ(cublasSsyr_v2, cublasDsyr_v2, cublasCsyr_v2, cublasZsyr_v2, syr, Symmetry::Symmetric);
SERVE_CZ(cublasCher_v2, cublasZher_v2, syr, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsyr_v2_64, cublasDsyr_v2_64, cublasCsyr_v2_64, cublasZsyr_v2_64, syr,
           Symmetry::Symmetric);
SERVE_CZ(cublasCher_v2_64, cublasZher_v2_64, syr, Symmetry::Hermitian);

void hpr(Type type, Handle& handle, Triangle triangle, int64_t n, const void* alpha, const void* x,
         int64_t incx, void* a) {
  math::syr(handle.stream, Symmetry::Hermitian, handle.scalar(realOf(type), alpha),
            steppingVector(type, x, n, incx), packed(type, triangle, n, a));
}
SERVE_SDCZ(cublasSspr_v2, cublasDspr_v2, cublasChpr_v2, cublasZhpr_v2, hpr);
SERVE_SDCZ(cublasSspr_v2_64, cublasDspr_v2_64, cublasChpr_v2_64, cublasZhpr_v2_64, hpr);

void syr2(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, int64_t n,
          const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* a,
          int64_t lda) {
  math::syr2(handle.stream, symmetry, handle.scalar(type, alpha), steppingVector(type, x, n, incx),
             steppingVector(type, y, n, incy), full(type, triangle, n, a, lda));
}
SERVE_SDCZ(cublasSsyr2_v2, cublasDsyr2_v2, cublasCsyr2_v2, cublasZsyr2_v2, syr2,
           Symmetry::Symmetric);
SERVE_CZ(cublasCher2_v2, cublasZher2_v2, syr2, Symmetry::Hermitian);
SERVE_SDCZ(cublasSsyr2_v2_64, cublasDsyr2_v2_64, cublasCsyr2_v2_64, cublasZsyr2_v2_64, syr2,
           Symmetry::Symmetric);
SERVE_CZ(cublasCher2_v2_64, cublasZher2_v2_64, syr2, Symmetry::Hermitian);

void hpr2(Type type, Handle& handle, Triangle triangle, int64_t n, const void* alpha, const void* x,
          int64_t incx, const void* y, int64_t incy, void* a) {
  math::syr2(handle.stream, Symmetry::Hermitian, handle.scalar(type, alpha),
             steppingVector(type, x, n, incx), steppingVector(type, y, n, incy),
             packed(type, triangle, n, a));
}
SERVE_SDCZ(cublasSspr2_v2, cublasDspr2_v2, cublasChpr2_v2, cublasZhpr2_v2, hpr2);
SERVE_SDCZ(cublasSspr2_v2_64, cublasDspr2_v2_64, cublasChpr2_v2_64, cublasZhpr2_v2_64, hpr2);

void unpack(Type type, Handle& handle, Triangle triangle, int64_t n, const void* from, void* a,
            int64_t lda) {
  copyTriangle(handle.stream, packed(type, triangle, n, from), full(type, triangle, n, a, lda));
}
SERVE_SDCZ(cublasStpttr, cublasDtpttr, cublasCtpttr, cublasZtpttr, unpack);

void pack(Type type, Handle& handle, Triangle triangle, int64_t n, const void* a, int64_t lda,
          void* to) {
  copyTriangle(handle.stream, full(type, triangle, n, a, lda), packed(type, triangle, n, to));
}
SERVE_SDCZ(cublasStrttp, cublasDtrttp, cublasCtrttp, cublasZtrttp, pack);

}  // namespace anywarp::math::cublas
