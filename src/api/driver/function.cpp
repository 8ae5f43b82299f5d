// What can be asked of and set on functions and kernels, and their occupancy.
#include <algorithm>
#include <utility>

#include "api/coverage.h"
#include "api/driver/launch.h"
#include "api/objects.h"
#include "protocol/services.h"
#include "runtime/code/capability.h"
#include "runtime/code/cluster.h"
#include "runtime/code/launch.h"
#include "runtime/code/module.h"

namespace anywarp {
namespace {

using namespace api;

/// Nominal. At this count, registers limit no block and no multiprocessor.
constexpr int kRegistersPerThread = 32;

constexpr Dim3 kNoCluster{0, 0, 0};

std::shared_ptr<Function> currentFunction(const void* handle) {
  return functionFor(handle, currentContext());
}

uint32_t staticSharedBytesOf(const Function& function) {
  return function.kernel().staticSharedBytes(function.context().device());
}

int64_t attributeOf(const Function& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return maxBlockThreads(function);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return staticSharedBytesOf(function);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return function.kernel().anyVariant(function.context().device()).localBytes();
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return kRegistersPerThread;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return function.kernel().signature().target;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return reportedCapability().number;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return maxDynamicSharedBytes(function, staticSharedBytesOf(function));
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return function.limit(&KernelLimits::sharedCarveout);
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return function.kernel().signature().needsCluster;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return requiredCluster(function).value_or(kNoCluster).x;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return requiredCluster(function).value_or(kNoCluster).y;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return requiredCluster(function).value_or(kNoCluster).z;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      return function.limit(&KernelLimits::allowsLargeClusters) > 0;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      return std::max(function.limit(&KernelLimits::clusterPolicy), 0);
    default:
      expect(attribute >= 0 && attribute < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

bool mayHaveDynamicShared(LibraryKernel& kernel, Device& device, uint32_t bytes) {
  const uint32_t most = maxSharedBytes(device.capabilities());
  // Static memory has a limit of its own, which often spares us compiling the kernel.
  if (bytes > most || bytes + kDefaultSharedBytes <= most) {
    return bytes <= most;
  }
  return kernel.staticSharedBytes(device) <= most - bytes;
}

void checkCacheConfig(CUfunc_cache config) {
  expect(static_cast<unsigned>(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
}

void setClusterSize(std::atomic<int>& size, const LibraryKernel& kernel, int value) {
  expect(value >= 0);
  expect(kernel.signature().requiredCluster.empty(), Status::NotPermitted);
  size = value;
}

void setAttribute(KernelLimits& limits, LibraryKernel& kernel, Device& device,
                  CUfunction_attribute attribute, int value) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      expect(value >= 0 && mayHaveDynamicShared(kernel, device, value));
      limits.maxDynamicSharedBytes = value;
      return;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      expect(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
      limits.sharedCarveout = value;
      return;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return setClusterSize(limits.clusterWidth, kernel, value);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return setClusterSize(limits.clusterHeight, kernel, value);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return setClusterSize(limits.clusterDepth, kernel, value);
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      limits.allowsLargeClusters = value != 0;
      return;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      expect(value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
      limits.clusterPolicy = value;
      return;
    default:
      reject(Status::InvalidValue);
  }
}

void storeParameterLayout(const LibraryKernel& kernel, size_t index, size_t* offset, size_t* size) {
  const std::vector<ptx::ParameterLayout>& parameters = kernel.signature().parameters;
  expect(index < parameters.size());
  pointee(offset) = parameters[index].offset;
  storeIfWanted(size, parameters[index].size);
}

uint32_t occupancy(const Function& function, int threads, uint64_t dynamicBytes) {
  expect(threads > 0);
  const uint32_t staticBytes = staticSharedBytesOf(function);
  if (static_cast<uint32_t>(threads) > maxBlockThreads(function) ||
      dynamicBytes > maxDynamicSharedBytes(function, staticBytes)) {
    return 0;
  }
  return residentBlocks(function, threads, staticBytes, dynamicBytes);
}

/// How many blocks of this configuration the whole device holds at once.
uint32_t blocksOfDevice(const Function& function, const CUlaunchConfig& config) {
  const uint64_t threads = Dim3{config.blockDimX, config.blockDimY, config.blockDimZ}.count();
  return occupancy(function, std::min<uint64_t>(threads, INT32_MAX), config.sharedMemBytes) *
         function.context().device().capabilities().multiprocessors;
}

}  // namespace

void driver::cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  pointee(value) = static_cast<int>(attributeOf(*currentFunction(handle), attribute));
}

void driver::cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  setAttribute(function->limits, function->kernel(), function->context().device(), attribute,
               value);
}

/// Shared memory is not carved out of a cache.
NO_EFFECT void driver::cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache config) {
  currentFunction(handle);
  checkCacheConfig(config);
}

/// Shared memory has no banks.
NO_EFFECT void driver::cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig config) {
  currentFunction(handle);
  expect(static_cast<unsigned>(config) <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

void driver::cuFuncGetModule(CUmodule* module, CUfunction handle) {
  storeHandle(module, currentFunction(handle)->module().get());
}

void driver::cuFuncGetName(const char** name, CUfunction handle) {
  pointee(name) = currentFunction(handle)->kernel().name().c_str();
}

void driver::cuFuncGetParamInfo(CUfunction handle, size_t index, size_t* offset, size_t* size) {
  storeParameterLayout(currentFunction(handle)->kernel(), index, offset, size);
}

void driver::cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction handle) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  pointee(state) = function->kernel().loadedVariant(function->context().device())
                       ? CU_FUNCTION_LOADING_STATE_LOADED
                       : CU_FUNCTION_LOADING_STATE_UNLOADED;
}

void driver::cuFuncLoad(CUfunction handle) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  function->kernel().anyVariant(function->context().device());
}

void driver::cuKernelGetFunction(CUfunction* function, CUkernel handle) {
  storeHandle(function, currentFunction(handle).get());
}

void driver::cuKernelGetLibrary(CUlibrary* library, CUkernel handle) {
  storeHandle(library, handles<LibraryKernel>().get(handle)->library().get());
}

void driver::cuKernelGetName(const char** name, CUkernel handle) {
  pointee(name) = handles<LibraryKernel>().get(handle)->name().c_str();
}

void driver::cuKernelGetParamInfo(CUkernel handle, size_t index, size_t* offset, size_t* size) {
  storeParameterLayout(*handles<LibraryKernel>().get(handle), index, offset, size);
}

void driver::cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel handle,
                                  CUdevice device) {
  // A function of no module: it needs no active context, and has only its kernel's settings.
  const Function function(visibleDevice(device).primaryContext(), {},
                          handles<LibraryKernel>().get(handle));
  pointee(value) = static_cast<int>(attributeOf(function, attribute));
}

void driver::cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle,
                                  CUdevice device) {
  Device& target = visibleDevice(device).device();
  const std::shared_ptr<LibraryKernel> kernel = handles<LibraryKernel>().get(handle);
  setAttribute(kernel->limitsOn(device), *kernel, target, attribute, value);
}

/// Shared memory is not carved out of a cache.
NO_EFFECT void driver::cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config,
                                              CUdevice device) {
  checkCacheConfig(config);
  visibleDevice(device);
  handles<LibraryKernel>().get(handle);
}

void driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction handle,
                                                         int threads, size_t dynamicBytes) {
  pointee(blocks) = static_cast<int>(occupancy(*currentFunction(handle), threads, dynamicBytes));
}

void driver::cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction handle,
                                                                  int threads, size_t dynamicBytes,
                                                                  unsigned flags) {
  expect(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  driver::cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, handle, threads, dynamicBytes);
}

void driver::cuOccupancyMaxPotentialBlockSize(int* minGrid, int* bestThreads, CUfunction handle,
                                              CUoccupancyB2DSize bytesFor, size_t dynamicBytes,
                                              int limit) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  expect(limit >= 0);
  const int largest = std::min<int>(limit == 0 ? INT32_MAX : limit, maxBlockThreads(*function));
  pointee(bestThreads) = 0;
  int bestBlocks = 0;
  for (int threads = largest; threads > 0; threads = (threads - 1) / kWarpSize * kWarpSize) {
    const int blocks = static_cast<int>(
        occupancy(*function, threads, bytesFor != nullptr ? bytesFor(threads) : dynamicBytes));
    if (blocks * threads > bestBlocks * *bestThreads) {
      bestBlocks = blocks;
      *bestThreads = threads;
    }
  }
  pointee(minGrid) = bestBlocks * function->context().device().capabilities().multiprocessors;
}

void driver::cuOccupancyMaxPotentialBlockSizeWithFlags(int* minGrid, int* bestThreads,
                                                       CUfunction handle,
                                                       CUoccupancyB2DSize bytesFor,
                                                       size_t dynamicBytes, int limit,
                                                       unsigned flags) {
  expect(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  driver::cuOccupancyMaxPotentialBlockSize(minGrid, bestThreads, handle, bytesFor, dynamicBytes,
                                           limit);
}

void driver::cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction handle,
                                                const CUlaunchConfig* config) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  const std::optional<Dim3> required = requiredCluster(*function);
  const uint64_t size = required ? required->count() : maxClusterBlocks(*function);
  pointee(blocks) = blocksOfDevice(*function, pointee(config)) != 0 ? static_cast<int>(size) : 0;
}

void driver::cuOccupancyMaxActiveClusters(int* clusters, CUfunction handle,
                                          const CUlaunchConfig* config) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  const CUlaunchConfig& c = pointee(config);
  const std::optional<Dim3> cluster =
      chooseCluster(*function, clusterAmong(listOf(c.attrs, c.numAttrs)));
  expect(cluster.has_value(), Status::InvalidClusterSize);
  // However few multiprocessors it has, a device that takes the size holds one such cluster.
  const uint64_t blocks = blocksOfDevice(*function, c);
  pointee(clusters) =
      blocks != 0 ? static_cast<int>(std::max<uint64_t>(blocks / cluster->count(), 1)) : 0;
}

void driver::cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction handle, int blocks,
                                                     int threads) {
  const std::shared_ptr<Function> function = currentFunction(handle);
  expect(blocks > 0 && static_cast<uint32_t>(blocks) <= occupancy(*function, threads, 0));
  const uint32_t staticBytes = staticSharedBytesOf(*function);
  const uint32_t share = sharedBytesOfEach(function->context().device().capabilities(), blocks);
  pointee(bytes) = std::min(share - staticBytes, maxDynamicSharedBytes(*function, staticBytes));
}

}  // namespace anywarp
