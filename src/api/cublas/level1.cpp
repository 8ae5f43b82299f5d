#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {
namespace {

/// The functions of one vector take a step that is not positive to mean that it is empty.
Vector soleVector(Type type, const void* x, int64_t n, int64_t incx) {
  return vector(type, x, incx > 0 ? n : 0, incx);
}

void expectTypes(bool supported) {
  if (!supported) {
    fail(Status::NotSupported, "the data types do not go together");
  }
}

bool computesIn(Type stored, Type execution) {
  return !isInteger(stored) && arithmeticOf(stored) == execution;
}

}  // namespace

/// Serves cublas<S,D,C,Z>copy_v2
void copy(Type type, Handle& handle, int64_t n, const void* x, int64_t incx, void* y,
          int64_t incy) {
  copyVector(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy));
}

/// Serves cublasCopyEx
void copyEx(Handle& handle, int64_t n, const void* x, Type xType, int64_t incx, void* y, Type yType,
            int64_t incy) {
  expectTypes(xType == yType);
  copy(xType, handle, n, x, incx, y, incy);
}

/// Serves cublas<S,D,C,Z>swap_v2
void swap(Type type, Handle& handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy) {
  swapVectors(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy));
}

/// Serves cublasSwapEx
void swapEx(Handle& handle, int64_t n, void* x, Type xType, int64_t incx, void* y, Type yType,
            int64_t incy) {
  expectTypes(xType == yType && !isInteger(xType));
  swap(xType, handle, n, x, incx, y, incy);
}

/// Serves cublas<S,D,C,Z>scal_v2(false) cublas<Cs,Zd>scal_v2(true)
void scal(Type type, bool byReal, Handle& handle, int64_t n, const void* alpha, void* x,
          int64_t incx) {
  scale(handle.stream, handle.scalar(byReal ? realOf(type) : type, alpha),
        soleVector(type, x, n, incx));
}

/// Serves cublasScalEx
void scalEx(Handle& handle, int64_t n, const void* alpha, Type alphaType, void* x, Type xType,
            int64_t incx, Type execution) {
  expectTypes(computesIn(xType, execution) && realOf(alphaType) == realOf(execution));
  scale(handle.stream, handle.scalar(alphaType, alpha), soleVector(xType, x, n, incx));
}

/// Serves cublasAxpyEx
void axpyEx(Handle& handle, int64_t n, const void* alpha, Type alphaType, const void* x, Type xType,
            int64_t incx, void* y, Type yType, int64_t incy, Type execution) {
  expectTypes(computesIn(xType, execution) && alphaType == execution && xType == yType);
  math::axpy(handle.stream, handle.scalar(alphaType, alpha), vector(xType, x, n, incx),
             vector(yType, y, n, incy));
}

/// Serves cublas<S,D,C,Z>axpy_v2
void axpy(Type type, Handle& handle, int64_t n, const void* alpha, const void* x, int64_t incx,
          void* y, int64_t incy) {
  axpyEx(handle, n, alpha, type, x, type, incx, y, type, incy, type);
}

/// Serves cublas<S,D>dot_v2(false) cublas<C,Z>dotu_v2(false) cublas<C,Z>dotc_v2(true)
void dot(Type type, bool conjugate, Handle& handle, int64_t n, const void* x, int64_t incx,
         const void* y, int64_t incy, void* result) {
  math::dot(handle.stream, conjugate, vector(type, x, n, incx), vector(type, y, n, incy),
            handle.result(type, result));
}

/// Serves cublasDotEx(false) cublasDotcEx(true)
void dotEx(bool conjugate, Handle& handle, int64_t n, const void* x, Type xType, int64_t incx,
           const void* y, Type yType, int64_t incy, void* result, Type resultType, Type execution) {
  expectTypes(computesIn(xType, execution) && yType == xType && resultType == xType);
  dot(xType, conjugate, handle, n, x, incx, y, incy, result);
}

/// Serves cublas<S,D,Sc,Dz>nrm2_v2(norm) cublas<S,D,Sc,Dz>asum_v2(sumMagnitudes)
void measure(Type type, decltype(norm) reduce, Handle& handle, int64_t n, const void* x,
             int64_t incx, void* result) {
  reduce(handle.stream, soleVector(type, x, n, incx), handle.result(realOf(type), result));
}

/// Serves cublasNrm2Ex(norm) cublasAsumEx(sumMagnitudes)
void measureEx(decltype(norm) reduce, Handle& handle, int64_t n, const void* x, Type xType,
               int64_t incx, void* result, Type resultType, Type execution) {
  expectTypes(computesIn(realOf(xType), realOf(execution)) && resultType == realOf(xType));
  measure(xType, reduce, handle, n, x, incx, result);
}

/// Serves cublasI<s,d,c,z>amax_v2(Extreme::Largest) cublasI<s,d,c,z>amin_v2(Extreme::Smallest)
void find(Type type, Extreme extreme, Handle& handle, int64_t n, const void* x, int64_t incx,
          Integers result) {
  findExtreme(handle.stream, extreme, soleVector(type, x, n, incx),
              handle.result(result.type, result.data));
}

/// Serves cublasIamaxEx(Extreme::Largest) cublasIaminEx(Extreme::Smallest)
void findEx(Extreme extreme, Handle& handle, int64_t n, const void* x, Type xType, int64_t incx,
            Integers result) {
  find(xType, extreme, handle, n, x, incx, result);
}

/// Serves cublas<S,D,C,Z>rot_v2(false) cublas<Cs,Zd>rot_v2(true)
void rot(Type type, bool realSine, Handle& handle, int64_t n, void* x, int64_t incx, void* y,
         int64_t incy, const void* c, const void* s) {
  rotate(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy),
         handle.scalar(realOf(type), c), handle.scalar(realSine ? realOf(type) : type, s));
}

/// Serves cublasRotEx
void rotEx(Handle& handle, int64_t n, void* x, Type xType, int64_t incx, void* y, Type yType,
           int64_t incy, const void* c, const void* s, Type csType, Type execution) {
  expectTypes(computesIn(xType, execution) && yType == xType && realOf(csType) == realOf(xType));
  rot(xType, !isComplex(csType), handle, n, x, incx, y, incy, c, s);
}

/// Serves cublas<S,D,C,Z>rotg_v2
void rotg(Type type, Handle& handle, void* a, void* b, void* c, void* s) {
  makeRotation(handle.stream, {handle.result(type, a), handle.result(type, b),
                               handle.result(realOf(type), c), handle.result(type, s)});
}

/// Serves cublasRotgEx
void rotgEx(Handle& handle, void* a, void* b, Type abType, void* c, void* s, Type csType,
            Type execution) {
  expectTypes(computesIn(abType, execution) && csType == abType);
  rotg(abType, handle, a, b, c, s);
}

/// Serves cublas<S,D>rotm_v2
void rotm(Type type, Handle& handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy,
          const void* parameters) {
  expect(parameters != nullptr);
  std::array<Scalar, 5> values;
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] =
        handle.scalar(type, static_cast<const char*>(parameters) + index * sizeOf(type));
  }
  rotateModified(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy), values);
}

/// Serves cublasRotmEx
void rotmEx(Handle& handle, int64_t n, void* x, Type xType, int64_t incx, void* y, Type yType,
            int64_t incy, const void* parameters, Type parameterType, Type execution) {
  expectTypes(computesIn(xType, execution) && !isComplex(xType) && yType == xType &&
              parameterType == xType);
  rotm(xType, handle, n, x, incx, y, incy, parameters);
}

/// Serves cublas<S,D>rotmg_v2
void rotmg(Type type, Handle& handle, void* d1, void* d2, void* x1, const void* y1,
           void* parameters) {
  makeModifiedRotation(handle.stream,
                       {handle.result(type, d1), handle.result(type, d2), handle.result(type, x1)},
                       handle.scalar(type, y1), handle.result(type, parameters, 5));
}

}  // namespace anywarp::math::cublas
