#include <atomic>

#include "api/cublaslt/arguments.h"

namespace anywarp::math::cublaslt {
namespace {

constinit std::atomic<size_t> cacheCapacity = 8192;

}  // namespace

constinit const StatusCodes kStatusCodes = kBlasStatusCodes;

Handle& decode(cublasLtHandle_t handle) { return *handles<Handle>().get(handle); }

void create(NewHandle output) {
  openDevice();
  output.hold(Handle{});
}
SERVE(cublasLtCreate, create);

void destroy(Handle& handle) { handles<Handle>().remove(&handle); }
SERVE(cublasLtDestroy, unlessNull(destroy, CUBLAS_STATUS_INVALID_VALUE));

size_t libraryVersion(Version version) { return version.number(10000); }
SERVE_BY_RELEASE(cublasLtGetVersion, libraryVersion);

size_t runtimeVersion(Version version) { return version.runtime(); }
SERVE_BY_RELEASE(cublasLtGetCudartVersion, runtimeVersion);

void getProperty(Version version, libraryPropertyType part, int* output) {
  pointee(output) = version.property(part);
}
SERVE_BY_RELEASE(cublasLtGetProperty, getProperty);

const char* statusName(cublasStatus_t status) { return textOf(status).name; }
SERVE(cublasLtGetStatusName, statusName);

const char* statusDescription(cublasStatus_t status) { return textOf(status).description; }
SERVE(cublasLtGetStatusString, statusDescription);

/// There is one algorithm, so no choice to remember. NVIDIA's rounds it up in the same way.
void setCacheCapacity(size_t capacity) { cacheCapacity = (capacity + 31) / 32 * 32; }
ACCEPT(cublasLtHeuristicsCacheSetCapacity, setCacheCapacity);

void getCacheCapacity(size_t* capacity) { pointee(capacity) = cacheCapacity; }
SERVE(cublasLtHeuristicsCacheGetCapacity, getCacheCapacity);

}  // namespace anywarp::math::cublaslt
