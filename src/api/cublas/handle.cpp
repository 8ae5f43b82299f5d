#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {

constinit const StatusCodes kStatusCodes = kBlasStatusCodes;

Handle& decode(cublasHandle_t handle) { return *handles<Handle>().get(handle); }
Handle& decode(cublasXtHandle_t handle) { return *handles<Handle>().get(handle); }

void create(NewHandle output) {
  openDevice();
  output.hold(Handle{});
}
SERVE(cublasCreate_v2, create);

void createForHostMemory(NewHandle output) {
  openDevice();
  output.hold(Handle{{Stream().awaited()}});
}
SERVE(cublasXtCreate, createForHostMemory);

void destroy(Handle& handle) { handles<Handle>().remove(&handle); }
SERVE(cublasDestroy_v2, destroy);
SERVE(cublasXtDestroy, unlessNull(destroy, CUBLAS_STATUS_INVALID_VALUE));

void getVersion(Version version, Unused /*handle*/, int* output) {
  pointee(output) = version.number(10000);
}
SERVE_BY_RELEASE(cublasGetVersion_v2, getVersion);

void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}
SERVE_BY_RELEASE(cublasGetProperty, getProperty);

size_t runtimeVersion(Version version) { return version.runtime(); }
SERVE_BY_RELEASE(cublasGetCudartVersion, runtimeVersion);

const char* statusName(cublasStatus_t status) { return textOf(status).name; }
SERVE(cublasGetStatusName, statusName);

const char* statusDescription(cublasStatus_t status) { return textOf(status).description; }
SERVE(cublasGetStatusString, statusDescription);

void setStream(Handle& handle, cudaStream_t stream) { handle.stream = Stream(stream); }
SERVE(cublasSetStream_v2, setStream);

void getStream(Handle& handle, cudaStream_t* stream) {
  pointee(stream) = static_cast<cudaStream_t>(handle.stream.handle());
}
SERVE(cublasGetStream_v2, getStream);

void setPointerMode(Handle& handle, cublasPointerMode_t mode) {
  handle.scalarsOnDevice = choose("pointer mode", mode, {false, true});
}
SERVE(cublasSetPointerMode_v2, setPointerMode);

void getPointerMode(Handle& handle, cublasPointerMode_t* mode) {
  pointee(mode) = static_cast<cublasPointerMode_t>(handle.scalarsOnDevice);
}
SERVE(cublasGetPointerMode_v2, getPointerMode);

void setMathMode(Handle& handle, cublasMath_t mode) {
  constexpr unsigned kFlags =
      CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION | CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH;
  expect((mode & ~kFlags) <= CUBLAS_FP32_EMULATED_BF16X9_MATH);
  handle.mathMode = mode;
}
ACCEPT(cublasSetMathMode, setMathMode);

void getMathMode(Handle& handle, cublasMath_t* mode) { pointee(mode) = handle.mathMode; }
SERVE(cublasGetMathMode, getMathMode);

void setAtomicsMode(Handle& handle, cublasAtomicsMode_t mode) {
  expect(mode == CUBLAS_ATOMICS_NOT_ALLOWED || mode == CUBLAS_ATOMICS_ALLOWED);
  handle.atomicsMode = mode;
}
ACCEPT(cublasSetAtomicsMode, setAtomicsMode);

void getAtomicsMode(Handle& handle, cublasAtomicsMode_t* mode) {
  pointee(mode) = handle.atomicsMode;
}
SERVE(cublasGetAtomicsMode, getAtomicsMode);

void setEmulation(Handle& handle, cublasEmulationStrategy_t strategy) {
  expect(static_cast<unsigned>(strategy) <= CUBLAS_EMULATION_STRATEGY_EAGER);
  handle.emulation = strategy;
}
ACCEPT(cublasSetEmulationStrategy, setEmulation);

void getEmulation(Handle& handle, cublasEmulationStrategy_t* strategy) {
  pointee(strategy) = handle.emulation;
}
SERVE(cublasGetEmulationStrategy, getEmulation);

void setMultiprocessorTarget(Handle& handle, int count) {
  expect(count >= 0);
  handle.multiprocessorTarget = count;
}
ACCEPT(cublasSetSmCountTarget, setMultiprocessorTarget);

void getMultiprocessorTarget(Handle& handle, int* count) {
  pointee(count) = handle.multiprocessorTarget;
}
SERVE(cublasGetSmCountTarget, getMultiprocessorTarget);

void setWorkspace(Handle& /*handle*/, void* workspace, size_t /*bytes*/) {
  expect(addressOf(workspace) % 256 == 0);
}
ACCEPT(cublasSetWorkspace_v2, setWorkspace);

void selectDevices(Handle& /*handle*/, int count, const int* devices) {
  expect(count > 0 && devices != nullptr);
}
ACCEPT(cublasXtDeviceSelect, unlessNull(selectDevices, CUBLAS_STATUS_INVALID_VALUE));

void setBlockSide(Handle& handle, int side) {
  expect(side > 0);
  handle.blockSide = side;
}
ACCEPT(cublasXtSetBlockDim, unlessNull(setBlockSide, CUBLAS_STATUS_INVALID_VALUE));

void getBlockSide(Handle& handle, int* side) { pointee(side) = handle.blockSide; }
SERVE(cublasXtGetBlockDim, unlessNull(getBlockSide, CUBLAS_STATUS_INVALID_VALUE));

}  // namespace anywarp::math::cublas
