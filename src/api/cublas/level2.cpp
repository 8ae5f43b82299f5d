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

/// Serves cublas<S,D,C,Z>gemv_v2
void gemv(Type type, Handle& handle, Transpose op, int64_t m, int64_t n, const void* alpha,
          const void* a, int64_t lda, const void* x, int64_t incx, const void* beta, void* y,
          int64_t incy) {
  multiplyBatch(type, type, handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy, 1, {}, false);
}

/// Serves cublas<S,D,C,Z,HSH>gemvBatched(false) cublas<HSS>gemvBatched(true)
///   cublasTSTgemvBatched(Type::BF16, false) cublasTSSgemvBatched(Type::BF16, true)
void gemvBatched(Type type, bool intoFloat, Handle& handle, Transpose op, int64_t m, int64_t n,
                 const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
                 const void* beta, const void* y, int64_t incy, int64_t count) {
  multiplyBatch(type, intoFloat ? Type::F32 : type, handle, op, m, n, alpha, a, lda, x, incx, beta,
                y, incy, count, {}, true);
}

/// Serves cublas<S,D,C,Z,HSH>gemvStridedBatched(false) cublas<HSS>gemvStridedBatched(true)
///   cublasTSTgemvStridedBatched(Type::BF16, false) cublasTSSgemvStridedBatched(Type::BF16, true)
void gemvStrided(Type type, bool intoFloat, Handle& handle, Transpose op, int64_t m, int64_t n,
                 const void* alpha, const void* a, int64_t lda, int64_t strideA, const void* x,
                 int64_t incx, int64_t strideX, const void* beta, void* y, int64_t incy,
                 int64_t strideY, int64_t count) {
  multiplyBatch(type, intoFloat ? Type::F32 : type, handle, op, m, n, alpha, a, lda, x, incx, beta,
                y, incy, count, {strideA, strideX, strideY}, false);
}

/// Serves cublas<S,D,C,Z>gbmv_v2
void gbmv(Type type, Handle& handle, Transpose op, int64_t m, int64_t n, int64_t kl, int64_t ku,
          const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
          const void* beta, void* y, int64_t incy) {
  expectSizes({kl, ku});
  math::gbmv(handle.stream, op, handle.scalar(type, alpha), matrix(type, a, kl + ku + 1, n, lda),
             kl, steppingVector(type, x, swapsAxes(op) ? m : n, incx), handle.scalar(type, beta),
             steppingVector(type, y, swapsAxes(op) ? n : m, incy));
}

/// Serves cublas<S,D,C,Z>symv_v2(Symmetry::Symmetric) cublas<C,Z>hemv_v2(Symmetry::Hermitian)
void symv(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, int64_t n,
          const void* alpha, const void* a, int64_t lda, const void* x, int64_t incx,
          const void* beta, void* y, int64_t incy) {
  multiplySymmetric(handle, symmetry, alpha, full(type, triangle, n, a, lda), x, incx, beta, y,
                    incy);
}

/// Serves cublas<Ss,Ds,Ch,Zh>bmv_v2
void hbmv(Type type, Handle& handle, Triangle triangle, int64_t n, int64_t k, const void* alpha,
          const void* a, int64_t lda, const void* x, int64_t incx, const void* beta, void* y,
          int64_t incy) {
  multiplySymmetric(handle, Symmetry::Hermitian, alpha, banded(type, triangle, n, k, a, lda), x,
                    incx, beta, y, incy);
}

/// Serves cublas<Ss,Ds,Ch,Zh>pmv_v2
void hpmv(Type type, Handle& handle, Triangle triangle, int64_t n, const void* alpha, const void* a,
          const void* x, int64_t incx, const void* beta, void* y, int64_t incy) {
  multiplySymmetric(handle, Symmetry::Hermitian, alpha, packed(type, triangle, n, a), x, incx, beta,
                    y, incy);
}

/// Serves cublas<S,D,C,Z>trmv_v2(TriangularAction::Multiply)
///   cublas<S,D,C,Z>trsv_v2(TriangularAction::Solve)
void applyFull(Type type, TriangularAction action, Handle& handle, Triangle triangle, Transpose op,
               Diagonal diagonal, int64_t n, const void* a, int64_t lda, void* x, int64_t incx) {
  applyTriangle(handle.stream, action, op, diagonal, full(type, triangle, n, a, lda),
                steppingVector(type, x, n, incx));
}

/// Serves cublas<S,D,C,Z>tbmv_v2(TriangularAction::Multiply)
///   cublas<S,D,C,Z>tbsv_v2(TriangularAction::Solve)
void applyBanded(Type type, TriangularAction action, Handle& handle, Triangle triangle,
                 Transpose op, Diagonal diagonal, int64_t n, int64_t k, const void* a, int64_t lda,
                 void* x, int64_t incx) {
  applyTriangle(handle.stream, action, op, diagonal, banded(type, triangle, n, k, a, lda),
                steppingVector(type, x, n, incx));
}

/// Serves cublas<S,D,C,Z>tpmv_v2(TriangularAction::Multiply)
///   cublas<S,D,C,Z>tpsv_v2(TriangularAction::Solve)
void applyPacked(Type type, TriangularAction action, Handle& handle, Triangle triangle,
                 Transpose op, Diagonal diagonal, int64_t n, const void* a, void* x, int64_t incx) {
  applyTriangle(handle.stream, action, op, diagonal, packed(type, triangle, n, a),
                steppingVector(type, x, n, incx));
}

/// Serves cublas<S,D>ger_v2(false) cublas<C,Z>geru_v2(false) cublas<C,Z>gerc_v2(true)
void ger(Type type, bool conjugate, Handle& handle, int64_t m, int64_t n, const void* alpha,
         const void* x, int64_t incx, const void* y, int64_t incy, void* a, int64_t lda) {
  math::ger(handle.stream, conjugate, handle.scalar(type, alpha), steppingVector(type, x, m, incx),
            steppingVector(type, y, n, incy), matrix(type, a, m, n, lda));
}

/// Serves cublas<S,D,C,Z>syr_v2(Symmetry::Symmetric) cublas<C,Z>her_v2(Symmetry::Hermitian)
void syr(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, int64_t n,
         const void* alpha, const void* x, int64_t incx, void* a, int64_t lda) {
  math::syr(handle.stream, symmetry,
            handle.scalar(symmetry == Symmetry::Hermitian ? realOf(type) : type, alpha),
            steppingVector(type, x, n, incx), full(type, triangle, n, a, lda));
}

/// Serves cublas<Ss,Ds,Ch,Zh>pr_v2
void hpr(Type type, Handle& handle, Triangle triangle, int64_t n, const void* alpha, const void* x,
         int64_t incx, void* a) {
  math::syr(handle.stream, Symmetry::Hermitian, handle.scalar(realOf(type), alpha),
            steppingVector(type, x, n, incx), packed(type, triangle, n, a));
}

/// Serves cublas<S,D,C,Z>syr2_v2(Symmetry::Symmetric) cublas<C,Z>her2_v2(Symmetry::Hermitian)
void syr2(Type type, Symmetry symmetry, Handle& handle, Triangle triangle, int64_t n,
          const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* a,
          int64_t lda) {
  math::syr2(handle.stream, symmetry, handle.scalar(type, alpha), steppingVector(type, x, n, incx),
             steppingVector(type, y, n, incy), full(type, triangle, n, a, lda));
}

/// Serves cublas<Ss,Ds,Ch,Zh>pr2_v2
void hpr2(Type type, Handle& handle, Triangle triangle, int64_t n, const void* alpha, const void* x,
          int64_t incx, const void* y, int64_t incy, void* a) {
  math::syr2(handle.stream, Symmetry::Hermitian, handle.scalar(type, alpha),
             steppingVector(type, x, n, incx), steppingVector(type, y, n, incy),
             packed(type, triangle, n, a));
}

/// Serves cublas<S,D,C,Z>tpttr
void unpack(Type type, Handle& handle, Triangle triangle, int64_t n, const void* from, void* a,
            int64_t lda) {
  copyTriangle(handle.stream, packed(type, triangle, n, from), full(type, triangle, n, a, lda));
}

/// Serves cublas<S,D,C,Z>trttp
void pack(Type type, Handle& handle, Triangle triangle, int64_t n, const void* a, int64_t lda,
          void* to) {
  copyTriangle(handle.stream, full(type, triangle, n, a, lda), packed(type, triangle, n, to));
}

}  // namespace anywarp::math::cublas
