#include "api/cusolver/arguments.h"

namespace anywarp::math::cusolver {
namespace {

/// The options of an algorithm. We choose our own, so there is nothing to keep.
struct Options {};

void expectOptions(const void* options) { expect(handles<Options>().find(options) != nullptr); }

}  // namespace

constinit const StatusCodes kStatusCodes{
    CUSOLVER_STATUS_INVALID_VALUE,    CUSOLVER_STATUS_NOT_INITIALIZED,
    CUSOLVER_STATUS_ALLOC_FAILED,     CUSOLVER_STATUS_NOT_SUPPORTED,
    CUSOLVER_STATUS_EXECUTION_FAILED, CUSOLVER_STATUS_INTERNAL_ERROR};

void create(NewHandle output) {
  openDevice();
  output.hold(Handle{});
}
SERVE(cusolverDnCreate, create);

void destroy(Handle& handle) { handles<Handle>().remove(&handle); }
SERVE(cusolverDnDestroy, destroy);

void getVersion(Version version, int* output) { pointee(output) = version.number(1000); }
SERVE_BY_RELEASE(cusolverGetVersion, getVersion);

void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}
SERVE_BY_RELEASE(cusolverGetProperty, getProperty);

void setStream(Handle& handle, cudaStream_t stream) { handle.stream = Stream(stream); }
SERVE(cusolverDnSetStream, setStream);

void getStream(Handle& handle, cudaStream_t* stream) {
  pointee(stream) = static_cast<cudaStream_t>(handle.stream.handle());
}
SERVE(cusolverDnGetStream, getStream);

void setDeterminism(Handle& handle, Given mode) {
  handle.determinism = static_cast<cusolverDeterministicMode_t>(
      mode.within(CUSOLVER_DETERMINISTIC_RESULTS, CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS));
}
ACCEPT(cusolverDnSetDeterministicMode, setDeterminism);

void getDeterminism(Handle& handle, cusolverDeterministicMode_t* mode) {
  pointee(mode) = handle.determinism;
}
SERVE(cusolverDnGetDeterministicMode, getDeterminism);

void setMathMode(Handle& handle, Given mode) {
  handle.mathMode = static_cast<cusolverMathMode_t>(
      mode.within(CUSOLVER_DEFAULT_MATH, CUSOLVER_FP32_EMULATED_BF16X9_MATH));
}
ACCEPT(cusolverDnSetMathMode, setMathMode);

void getMathMode(Handle& handle, cusolverMathMode_t* mode) { pointee(mode) = handle.mathMode; }
SERVE(cusolverDnGetMathMode, getMathMode);

void createOptions(NewHandle output) { output.hold(Options{}); }
SERVE(cusolverDnCreateParams, createOptions);
SERVE(cusolverDnCreateSyevjInfo, createOptions);
SERVE(cusolverDnCreateGesvdjInfo, createOptions);

void destroyOptions(const void* options) { expect(handles<Options>().remove(options) != nullptr); }
SERVE(cusolverDnDestroyParams, unlessNull(destroyOptions, CUSOLVER_STATUS_SUCCESS));
SERVE(cusolverDnDestroySyevjInfo, unlessNull(destroyOptions, CUSOLVER_STATUS_SUCCESS));
SERVE(cusolverDnDestroyGesvdjInfo, unlessNull(destroyOptions, CUSOLVER_STATUS_SUCCESS));

void setOption(const void* options, Unused /*value*/) { expectOptions(options); }
ACCEPT(cusolverDnXsyevjSetTolerance, setOption);
ACCEPT(cusolverDnXsyevjSetMaxSweeps, setOption);
ACCEPT(cusolverDnXsyevjSetSortEig, setOption);
ACCEPT(cusolverDnXgesvdjSetTolerance, setOption);
ACCEPT(cusolverDnXgesvdjSetMaxSweeps, setOption);
ACCEPT(cusolverDnXgesvdjSetSortEig, setOption);

void setAlgorithm(const void* options, Given function, Given algorithm) {
  expectOptions(options);
  function.within(CUSOLVERDN_GETRF, CUSOLVERDN_POTRF);
  algorithm.within(CUSOLVER_ALG_0, CUSOLVER_ALG_2);
}
ACCEPT(cusolverDnSetAdvOptions, setAlgorithm);

/// No Jacobi sweep is made.
void getSweeps(Handle& /*handle*/, const void* options, int* sweeps) {
  expectOptions(options);
  pointee(sweeps) = 0;
}
ACCEPT(cusolverDnXsyevjGetSweeps, getSweeps);
ACCEPT(cusolverDnXgesvdjGetSweeps, getSweeps);

/// It is what the sweeps leave off the diagonal, and our methods end with a diagonal matrix.
void getResidual(Handle& /*handle*/, const void* options, double* residual) {
  expectOptions(options);
  pointee(residual) = 0;
}
ACCEPT(cusolverDnXsyevjGetResidual, getResidual);
ACCEPT(cusolverDnXgesvdjGetResidual, getResidual);

}  // namespace anywarp::math::cusolver
