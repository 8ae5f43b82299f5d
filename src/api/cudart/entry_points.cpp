// Calls about the library itself: its version, its errors and the driver's functions.
#include <array>
#include <utility>

#include "api/abi_cast.h"
#include "api/error_codes.h"
#include "cudart_api.h"
#include "runtime/rejection.h"

namespace anywarp {
namespace {

using namespace api;

constexpr auto kErrorNames = std::to_array<ErrorName>({
#include "cudart_errors.inc"
});

const char* orUnrecognized(const char* text) {
  return text != nullptr ? text : "unrecognized error code";
}

unsigned long long withDefaultStream(unsigned long long flags) {
  const bool perThread = currentCall().defaultStream == DefaultStream::PerThread;
  return flags == cudaEnableDefault && perThread ? cudaEnablePerThreadDefaultStream : flags;
}

}  // namespace

void cudart::cudaRuntimeGetVersion(int* version) { pointee(version) = CUDART_VERSION; }

cudaError_t cudart::cudaGetLastError() { return cudaError_t(takeLastRuntimeError()); }

cudaError_t cudart::cudaPeekAtLastError() { return cudaError_t(lastRuntimeError()); }

const char* cudart::cudaGetErrorName(cudaError_t error) {
  return orUnrecognized(errorName(kErrorNames, error));
}

const char* cudart::cudaGetErrorString(cudaError_t error) {
  return orUnrecognized(errorDescription(kErrorNames, error));
}

#if CUDART_VERSION < 12000
void cudart::cudaGetDriverEntryPoint(const char* symbol, void** function,
                                     unsigned long long flags) {
  driver::cuGetProcAddress(symbol, function, CUDART_VERSION, withDefaultStream(flags));
}
#else
void cudart::cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                              unsigned long long flags,
                                              cudaDriverEntryPointQueryResult* status) {
  driver::cuGetProcAddress_v2(symbol, function, static_cast<int>(version), withDefaultStream(flags),
                              abiCast<CUdriverProcAddressQueryResult*>(status));
}

void cudart::cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                                     cudaDriverEntryPointQueryResult* status) {
  cudart::cudaGetDriverEntryPointByVersion(symbol, function, CUDART_VERSION, flags, status);
}
#endif

}  // namespace anywarp
