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

void copy(Type type, Handle& handle, int64_t n, const void* x, int64_t incx, void* y,
          int64_t incy) {
  copyVector(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy));
}
SERVE_SDCZ(cublasScopy_v2, cublasDcopy_v2, cublasCcopy_v2, cublasZcopy_v2, copy);
SERVE_SDCZ(cublasScopy_v2_64, cublasDcopy_v2_64, cublasCcopy_v2_64, cublasZcopy_v2_64, copy);

void copyEx(Handle& handle, int64_t n, const void* x, Type xType, int64_t incx, void* y, Type yType,
            int64_t incy) {
  expectTypes(xType == yType);
  copy(xType, handle, n, x, incx, y, incy);
}
SERVE(cublasCopyEx, copyEx);
SERVE(cublasCopyEx_64, copyEx);

void swap(Type type, Handle& handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy) {
  swapVectors(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy));
}
SERVE_SDCZ(cublasSswap_v2, cublasDswap_v2, cublasCswap_v2, cublasZswap_v2, swap);
SERVE_SDCZ(cublasSswap_v2_64, cublasDswap_v2_64, cublasCswap_v2_64, cublasZswap_v2_64, swap);

void swapEx(Handle& handle, int64_t n, void* x, Type xType, int64_t incx, void* y, Type yType,
            int64_t incy) {
  expectTypes(xType == yType && !isInteger(xType));
  swap(xType, handle, n, x, incx, y, incy);
}
SERVE(cublasSwapEx, swapEx);
SERVE(cublasSwapEx_64, swapEx);

void scal(Type type, bool byReal, Handle& handle, int64_t n, const void* alpha, void* x,
          int64_t incx) {
  scale(handle.stream, handle.scalar(byReal ? realOf(type) : type, alpha),
        soleVector(type, x, n, incx));
}
SERVE_SDCZ(cublasSscal_v2, cublasDscal_v2, cublasCscal_v2, cublasZscal_v2, scal, false);
SERVE_CZ(cublasCsscal_v2, cublasZdscal_v2, scal, true);
SERVE_SDCZ(cublasSscal_v2_64, cublasDscal_v2_64, cublasCscal_v2_64, cublasZscal_v2_64, scal, false);
SERVE_CZ(cublasCsscal_v2_64, cublasZdscal_v2_64, scal, true);

void scalEx(Handle& handle, int64_t n, const void* alpha, Type alphaType, void* x, Type xType,
            int64_t incx, Type execution) {
  expectTypes(computesIn(xType, execution) && realOf(alphaType) == realOf(execution));
  scale(handle.stream, handle.scalar(alphaType, alpha), soleVector(xType, x, n, incx));
}
SERVE(cublasScalEx, scalEx);
SERVE(cublasScalEx_64, scalEx);

void axpyEx(Handle& handle, int64_t n, const void* alpha, Type alphaType, const void* x, Type xType,
            int64_t incx, void* y, Type yType, int64_t incy, Type execution) {
  expectTypes(computesIn(xType, execution) && alphaType == execution && xType == yType);
  math::axpy(handle.stream, handle.scalar(alphaType, alpha), vector(xType, x, n, incx),
             vector(yType, y, n, incy));
}
SERVE(cublasAxpyEx, axpyEx);
SERVE(cublasAxpyEx_64, axpyEx);

void axpy(Type type, Handle& handle, int64_t n, const void* alpha, const void* x, int64_t incx,
          void* y, int64_t incy) {
  axpyEx(handle, n, alpha, type, x, type, incx, y, type, incy, type);
}
SERVE_SDCZ(cublasSaxpy_v2, cublasDaxpy_v2, cublasCaxpy_v2, cublasZaxpy_v2, axpy);
SERVE_SDCZ(cublasSaxpy_v2_64, cublasDaxpy_v2_64, cublasCaxpy_v2_64, cublasZaxpy_v2_64, axpy);

void dot(Type type, bool conjugate, Handle& handle, int64_t n, const void* x, int64_t incx,
         const void* y, int64_t incy, void* result) {
  math::dot(handle.stream, conjugate, vector(type, x, n, incx), vector(type, y, n, incy),
            handle.result(type, result));
}
SERVE_SDCZ(cublasSdot_v2, cublasDdot_v2, cublasCdotu_v2, cublasZdotu_v2, dot, false);
SERVE_CZ(cublasCdotc_v2, cublasZdotc_v2, dot, true);
SERVE_SDCZ(cublasSdot_v2_64, cublasDdot_v2_64, cublasCdotu_v2_64, cublasZdotu_v2_64, dot, false);
SERVE_CZ(cublasCdotc_v2_64, cublasZdotc_v2_64, dot, true);

void dotEx(bool conjugate, Handle& handle, int64_t n, const void* x, Type xType, int64_t incx,
           const void* y, Type yType, int64_t incy, void* result, Type resultType, Type execution) {
  expectTypes(computesIn(xType, execution) && yType == xType && resultType == xType);
  dot(xType, conjugate, handle, n, x, incx, y, incy, result);
}
SERVE(cublasDotEx, dotEx, false);
SERVE(cublasDotcEx, dotEx, true);
SERVE(cublasDotEx_64, dotEx, false);
SERVE(cublasDotcEx_64, dotEx, true);

void measure(Type type, decltype(norm) reduce, Handle& handle, int64_t n, const void* x,
             int64_t incx, void* result) {
  reduce(handle.stream, soleVector(type, x, n, incx), handle.result(realOf(type), result));
}
SERVE_SDCZ(cublasSnrm2_v2, cublasDnrm2_v2, cublasScnrm2_v2, cublasDznrm2_v2, measure, norm);
SERVE_SDCZ(cublasSasum_v2, cublasDasum_v2, cublasScasum_v2, cublasDzasum_v2, measure,
           sumMagnitudes);
SERVE_SDCZ(cublasSnrm2_v2_64, cublasDnrm2_v2_64, cublasScnrm2_v2_64, cublasDznrm2_v2_64, measure,
           norm);
SERVE_SDCZ(cublasSasum_v2_64, cublasDasum_v2_64, cublasScasum_v2_64, cublasDzasum_v2_64, measure,
           sumMagnitudes);

void measureEx(decltype(norm) reduce, Handle& handle, int64_t n, const void* x, Type xType,
               int64_t incx, void* result, Type resultType, Type execution) {
  expectTypes(computesIn(realOf(xType), realOf(execution)) && resultType == realOf(xType));
  measure(xType, reduce, handle, n, x, incx, result);
}
SERVE(cublasNrm2Ex, measureEx, norm);
SERVE(cublasAsumEx, measureEx, sumMagnitudes);
SERVE(cublasNrm2Ex_64, measureEx, norm);
SERVE(cublasAsumEx_64, measureEx, sumMagnitudes);

void find(Type type, Extreme extreme, Handle& handle, int64_t n, const void* x, int64_t incx,
          Integers result) {
  findExtreme(handle.stream, extreme, soleVector(type, x, n, incx),
              handle.result(result.type, result.data));
}
SERVE_SDCZ(cublasIsamax_v2, cublasIdamax_v2, cublasIcamax_v2, cublasIzamax_v2, find,
           Extreme::Largest);
SERVE_SDCZ(cublasIsamin_v2, cublasIdamin_v2, cublasIcamin_v2, cublasIzamin_v2, find,
           Extreme::Smallest);
SERVE_SDCZ(cublasIsamax_v2_64, cublasIdamax_v2_64, cublasIcamax_v2_64, cublasIzamax_v2_64, find,
           Extreme::Largest);
SERVE_SDCZ(cublasIsamin_v2_64, cublasIdamin_v2_64, cublasIcamin_v2_64, cublasIzamin_v2_64, find,
           Extreme::Smallest);

void findEx(Extreme extreme, Handle& handle, int64_t n, const void* x, Type xType, int64_t incx,
            Integers result) {
  find(xType, extreme, handle, n, x, incx, result);
}
SERVE(cublasIamaxEx, findEx, Extreme::Largest);
SERVE(cublasIaminEx, findEx, Extreme::Smallest);
SERVE(cublasIamaxEx_64, findEx, Extreme::Largest);
SERVE(cublasIaminEx_64, findEx, Extreme::Smallest);

void rot(Type type, bool realSine, Handle& handle, int64_t n, void* x, int64_t incx, void* y,
         int64_t incy, const void* c, const void* s) {
  rotate(handle.stream, vector(type, x, n, incx), vector(type, y, n, incy),
         handle.scalar(realOf(type), c), handle.scalar(realSine ? realOf(type) : type, s));
}
SERVE_SDCZ(cublasSrot_v2, cublasDrot_v2, cublasCrot_v2, cublasZrot_v2, rot, false);
SERVE_CZ(cublasCsrot_v2, cublasZdrot_v2, rot, true);
SERVE_SDCZ(cublasSrot_v2_64, cublasDrot_v2_64, cublasCrot_v2_64, cublasZrot_v2_64, rot, false);
SERVE_CZ(cublasCsrot_v2_64, cublasZdrot_v2_64, rot, true);

void rotEx(Handle& handle, int64_t n, void* x, Type xType, int64_t incx, void* y, Type yType,
           int64_t incy, const void* c, const void* s, Type csType, Type execution) {
  expectTypes(computesIn(xType, execution) && yType == xType && realOf(csType) == realOf(xType));
  rot(xType, !isComplex(csType), handle, n, x, incx, y, incy, c, s);
}
SERVE(cublasRotEx, rotEx);
SERVE(cublasRotEx_64, rotEx);

void rotg(Type type, Handle& handle, void* a, void* b, void* c, void* s) {
  makeRotation(handle.stream, {handle.result(type, a), handle.result(type, b),
                               handle.result(realOf(type), c), handle.result(type, s)});
}
SERVE_SDCZ(cublasSrotg_v2, cublasDrotg_v2, cublasCrotg_v2, cublasZrotg_v2, rotg);

void rotgEx(Handle& handle, void* a, void* b, Type abType, void* c, void* s, Type csType,
            Type execution) {
  expectTypes(computesIn(abType, execution) && csType == abType);
  rotg(abType, handle, a, b, c, s);
}
SERVE(cublasRotgEx, rotgEx);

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
SERVE_SD(cublasSrotm_v2, cublasDrotm_v2, rotm);
SERVE_SD(cublasSrotm_v2_64, cublasDrotm_v2_64, rotm);

void rotmEx(Handle& handle, int64_t n, void* x, Type xType, int64_t incx, void* y, Type yType,
            int64_t incy, const void* parameters, Type parameterType, Type execution) {
  expectTypes(computesIn(xType, execution) && !isComplex(xType) && yType == xType &&
              parameterType == xType);
  rotm(xType, handle, n, x, incx, y, incy, parameters);
}
SERVE(cublasRotmEx, rotmEx);
SERVE(cublasRotmEx_64, rotmEx);

void rotmg(Type type, Handle& handle, void* d1, void* d2, void* x1, const void* y1,
           void* parameters) {
  makeModifiedRotation(handle.stream,
                       {handle.result(type, d1), handle.result(type, d2), handle.result(type, x1)},
                       handle.scalar(type, y1), handle.result(type, parameters, 5));
}
SERVE_SD(cublasSrotmg_v2, cublasDrotmg_v2, rotmg);

}  // namespace anywarp::math::cublas
