#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {

Handle& decode(cublasHandle_t handle) { return *handles<Handle>().get(handle); }
Handle& decode(cublasXtHandle_t handle) { return *handles<Handle>().get(handle); }

/// Serves cublasCreate_v2
void create(NewHandle output) {
  openDevice();
  output.hold(Handle{});
}

/// Serves cublasXtCreate
void createForHostMemory(NewHandle output) {
  openDevice();
  output.hold(Handle{{Stream().awaited()}});
}

/// Serves cublasDestroy_v2 cublasXtDestroy
void destroy(Handle& handle) { handles<Handle>().remove(&handle); }

/// Serves cublasGetVersion_v2
void getVersion(Version version, const void* /*handle*/, int* output) {
  pointee(output) = version.number(10000);
}

/// Serves cublasGetProperty
void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}

/// Serves cublasGetCudartVersion
size_t runtimeVersion(Version version) { return version.runtime(); }

/// Serves cublasGetStatusName
const char* statusName(cublasStatus_t status) { return textOf(status).name; }

/// Serves cublasGetStatusString
const char* statusDescription(cublasStatus_t status) { return textOf(status).description; }

/// Serves cublasSetStream_v2
void setStream(Handle& handle, cudaStream_t stream) { handle.stream = Stream(stream); }

/// Serves cublasGetStream_v2
void getStream(Handle& handle, cudaStream_t* stream) {
  pointee(stream) = static_cast<cudaStream_t>(handle.stream.handle());
}

/// Serves cublasSetPointerMode_v2
void setPointerMode(Handle& handle, cublasPointerMode_t mode) {
  handle.scalarsOnDevice = choose("pointer mode", mode, {false, true});
}

/// Serves cublasGetPointerMode_v2
void getPointerMode(Handle& handle, cublasPointerMode_t* mode) {
  pointee(mode) = static_cast<cublasPointerMode_t>(handle.scalarsOnDevice);
}

/// Accepts cublasSetMathMode
void setMathMode(Handle& handle, cublasMath_t mode) {
  constexpr unsigned kFlags =
      CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION | CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH;
  expect((mode & ~kFlags) <= CUBLAS_FP32_EMULATED_BF16X9_MATH);
  handle.mathMode = mode;
}

/// Serves cublasGetMathMode
void getMathMode(Handle& handle, cublasMath_t* mode) { pointee(mode) = handle.mathMode; }

/// Accepts cublasSetAtomicsMode
void setAtomicsMode(Handle& handle, cublasAtomicsMode_t mode) {
  expect(mode == CUBLAS_ATOMICS_NOT_ALLOWED || mode == CUBLAS_ATOMICS_ALLOWED);
  handle.atomicsMode = mode;
}

/// Serves cublasGetAtomicsMode
void getAtomicsMode(Handle& handle, cublasAtomicsMode_t* mode) {
  pointee(mode) = handle.atomicsMode;
}

/// Accepts cublasSetEmulationStrategy
void setEmulation(Handle& handle, cublasEmulationStrategy_t strategy) {
  expect(static_cast<unsigned>(strategy) <= CUBLAS_EMULATION_STRATEGY_EAGER);
  handle.emulation = strategy;
}

/// Serves cublasGetEmulationStrategy
void getEmulation(Handle& handle, cublasEmulationStrategy_t* strategy) {
  pointee(strategy) = handle.emulation;
}

/// Accepts cublasSetSmCountTarget
void setMultiprocessorTarget(Handle& handle, int count) {
  expect(count >= 0);
  handle.multiprocessorTarget = count;
}

/// Serves cublasGetSmCountTarget
void getMultiprocessorTarget(Handle& handle, int* count) {
  pointee(count) = handle.multiprocessorTarget;
}

/// Accepts cublasSetWorkspace_v2
void setWorkspace(Handle& /*handle*/, void* workspace, size_t /*bytes*/) {
  expect(addressOf(workspace) % 256 == 0);
}

/// Accepts cublasXtDeviceSelect
void selectDevices(Handle& /*handle*/, int count, const int* devices) {
  expect(count > 0 && devices != nullptr);
}

/// Accepts cublasXtSetBlockDim
void setBlockSide(Handle& handle, int side) {
  expect(side > 0);
  handle.blockSide = side;
}

/// Serves cublasXtGetBlockDim
void getBlockSide(Handle& handle, int* side) { pointee(side) = handle.blockSide; }

}  // namespace anywarp::math::cublas
