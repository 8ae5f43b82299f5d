#include "api/call.h"
#include "api/objects.h"
#include "cudart_api.h"
#include "runtime/thread_state.h"

namespace anywarp {
namespace {

using namespace api;

/// Asking makes no context.
VisibleDevice& currentDevice() {
  const ThreadState& thread = thisThread();
  return thread.context() != nullptr ? thread.context()->visibleDevice()
                                     : visibleDevice(thread.preferredDevice);
}

CUcontext primaryContextOf(int device) {
  return handleTo<CUcontext>(&visibleDevice(device).primaryForRuntime());
}

/// The members that are left at 0 name features that we lack.
cudaDeviceProp propertiesOf(int device) {
  const auto get = [&](cudaDeviceAttr attribute) {
    int value = 0;
    driver::cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), device);
    return value;
  };
  cudaDeviceProp p{};
  driver::cuDeviceGetName(p.name, sizeof p.name, device);
  driver::cuDeviceGetUuid_v2(&p.uuid, device);
  driver::cuDeviceTotalMem_v2(&p.totalGlobalMem, device);
  p.sharedMemPerBlock = get(cudaDevAttrMaxSharedMemoryPerBlock);
  p.regsPerBlock = get(cudaDevAttrMaxRegistersPerBlock);
  p.warpSize = get(cudaDevAttrWarpSize);
  p.memPitch = get(cudaDevAttrMaxPitch);
  p.maxThreadsPerBlock = get(cudaDevAttrMaxThreadsPerBlock);
  p.maxThreadsDim[0] = get(cudaDevAttrMaxBlockDimX);
  p.maxThreadsDim[1] = get(cudaDevAttrMaxBlockDimY);
  p.maxThreadsDim[2] = get(cudaDevAttrMaxBlockDimZ);
  p.maxGridSize[0] = get(cudaDevAttrMaxGridDimX);
  p.maxGridSize[1] = get(cudaDevAttrMaxGridDimY);
  p.maxGridSize[2] = get(cudaDevAttrMaxGridDimZ);
  p.totalConstMem = get(cudaDevAttrTotalConstantMemory);
  p.major = get(cudaDevAttrComputeCapabilityMajor);
  p.minor = get(cudaDevAttrComputeCapabilityMinor);
  p.textureAlignment = get(cudaDevAttrTextureAlignment);
  p.texturePitchAlignment = get(cudaDevAttrTexturePitchAlignment);
  p.surfaceAlignment = get(cudaDevAttrSurfaceAlignment);
  p.multiProcessorCount = get(cudaDevAttrMultiProcessorCount);
  p.canMapHostMemory = get(cudaDevAttrCanMapHostMemory);
  p.maxTexture1D = get(cudaDevAttrMaxTexture1DWidth);
  p.maxTexture1DMipmap = get(cudaDevAttrMaxTexture1DMipmappedWidth);
  p.maxTexture2D[0] = get(cudaDevAttrMaxTexture2DWidth);
  p.maxTexture2D[1] = get(cudaDevAttrMaxTexture2DHeight);
  p.maxTexture2DMipmap[0] = get(cudaDevAttrMaxTexture2DMipmappedWidth);
  p.maxTexture2DMipmap[1] = get(cudaDevAttrMaxTexture2DMipmappedHeight);
  p.maxTexture2DLinear[0] = get(cudaDevAttrMaxTexture2DLinearWidth);
  p.maxTexture2DLinear[1] = get(cudaDevAttrMaxTexture2DLinearHeight);
  p.maxTexture2DLinear[2] = get(cudaDevAttrMaxTexture2DLinearPitch);
  p.maxTexture2DGather[0] = get(cudaDevAttrMaxTexture2DGatherWidth);
  p.maxTexture2DGather[1] = get(cudaDevAttrMaxTexture2DGatherHeight);
  p.maxTexture3D[0] = get(cudaDevAttrMaxTexture3DWidth);
  p.maxTexture3D[1] = get(cudaDevAttrMaxTexture3DHeight);
  p.maxTexture3D[2] = get(cudaDevAttrMaxTexture3DDepth);
  p.maxTextureCubemap = get(cudaDevAttrMaxTextureCubemapWidth);
  p.maxTexture1DLayered[0] = get(cudaDevAttrMaxTexture1DLayeredWidth);
  p.maxTexture1DLayered[1] = get(cudaDevAttrMaxTexture1DLayeredLayers);
  p.maxTexture2DLayered[0] = get(cudaDevAttrMaxTexture2DLayeredWidth);
  p.maxTexture2DLayered[1] = get(cudaDevAttrMaxTexture2DLayeredHeight);
  p.maxTexture2DLayered[2] = get(cudaDevAttrMaxTexture2DLayeredLayers);
  p.maxTextureCubemapLayered[0] = get(cudaDevAttrMaxTextureCubemapLayeredWidth);
  p.maxTextureCubemapLayered[1] = get(cudaDevAttrMaxTextureCubemapLayeredLayers);
  p.maxSurface1D = get(cudaDevAttrMaxSurface1DWidth);
  p.maxSurface2D[0] = get(cudaDevAttrMaxSurface2DWidth);
  p.maxSurface2D[1] = get(cudaDevAttrMaxSurface2DHeight);
  p.maxSurface3D[0] = get(cudaDevAttrMaxSurface3DWidth);
  p.maxSurface3D[1] = get(cudaDevAttrMaxSurface3DHeight);
  p.maxSurface3D[2] = get(cudaDevAttrMaxSurface3DDepth);
  p.maxSurface1DLayered[0] = get(cudaDevAttrMaxSurface1DLayeredWidth);
  p.maxSurface1DLayered[1] = get(cudaDevAttrMaxSurface1DLayeredLayers);
  p.maxSurface2DLayered[0] = get(cudaDevAttrMaxSurface2DLayeredWidth);
  p.maxSurface2DLayered[1] = get(cudaDevAttrMaxSurface2DLayeredHeight);
  p.maxSurface2DLayered[2] = get(cudaDevAttrMaxSurface2DLayeredLayers);
  p.maxSurfaceCubemap = get(cudaDevAttrMaxSurfaceCubemapWidth);
  p.maxSurfaceCubemapLayered[0] = get(cudaDevAttrMaxSurfaceCubemapLayeredWidth);
  p.maxSurfaceCubemapLayered[1] = get(cudaDevAttrMaxSurfaceCubemapLayeredLayers);
  p.concurrentKernels = get(cudaDevAttrConcurrentKernels);
  p.pciBusID = get(cudaDevAttrPciBusId);
  p.asyncEngineCount = get(cudaDevAttrAsyncEngineCount);
  p.unifiedAddressing = get(cudaDevAttrUnifiedAddressing);
  p.memoryBusWidth = get(cudaDevAttrGlobalMemoryBusWidth);
  p.l2CacheSize = get(cudaDevAttrL2CacheSize);
  p.persistingL2CacheMaxSize = get(cudaDevAttrMaxPersistingL2CacheSize);
  p.maxThreadsPerMultiProcessor = get(cudaDevAttrMaxThreadsPerMultiProcessor);
  p.streamPrioritiesSupported = get(cudaDevAttrStreamPrioritiesSupported);
  p.globalL1CacheSupported = get(cudaDevAttrGlobalL1CacheSupported);
  p.localL1CacheSupported = get(cudaDevAttrLocalL1CacheSupported);
  p.sharedMemPerMultiprocessor = get(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  p.regsPerMultiprocessor = get(cudaDevAttrMaxRegistersPerMultiprocessor);
  p.managedMemory = get(cudaDevAttrManagedMemory);
  p.multiGpuBoardGroupID = get(cudaDevAttrMultiGpuBoardGroupID);
  p.hostNativeAtomicSupported = get(cudaDevAttrHostNativeAtomicSupported);
  p.concurrentManagedAccess = get(cudaDevAttrConcurrentManagedAccess);
  p.computePreemptionSupported = get(cudaDevAttrComputePreemptionSupported);
  p.canUseHostPointerForRegisteredMem = get(cudaDevAttrCanUseHostPointerForRegisteredMem);
  p.cooperativeLaunch = get(cudaDevAttrCooperativeLaunch);
  p.sharedMemPerBlockOptin = get(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  p.maxBlocksPerMultiProcessor = get(cudaDevAttrMaxBlocksPerMultiprocessor);
  p.reservedSharedMemPerBlock = get(cudaDevAttrReservedSharedMemoryPerBlock);
  p.accessPolicyMaxWindowSize = get(cudaDevAttrMaxAccessPolicyWindowSize);
#if CUDART_VERSION >= 12000
  p.clusterLaunch = get(cudaDevAttrClusterLaunch);
  p.hostRegisterSupported = get(cudaDevAttrHostRegisterSupported);
  p.hostRegisterReadOnlySupported = get(cudaDevAttrHostRegisterReadOnlySupported);
  p.memoryPoolsSupported = get(cudaDevAttrMemoryPoolsSupported);
  p.memoryPoolSupportedHandleTypes = get(cudaDevAttrMemoryPoolSupportedHandleTypes);
  p.ipcEventSupported = get(cudaDevAttrIpcEventSupport);
#endif
#if CUDART_VERSION < 13000
  p.clockRate = get(cudaDevAttrClockRate);
  p.deviceOverlap = get(cudaDevAttrGpuOverlap);
  p.maxTexture1DLinear = get(cudaDevAttrMaxTexture1DLinearWidth);
  p.memoryClockRate = get(cudaDevAttrMemoryClockRate);
  p.singleToDoublePrecisionPerfRatio = get(cudaDevAttrSingleToDoublePrecisionPerfRatio);
#else
  p.deviceNumaId = get(cudaDevAttrNumaId);
  p.hostNumaId = get(cudaDevAttrHostNumaId);
#endif
  return p;
}

}  // namespace

void cudart::cudaGetDeviceCount(int* count) {
  pointee(count) = 0;
  initializePlatform();
  *count = deviceCount();
}

#if CUDART_VERSION / 1000 == 12
void cudart::cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  pointee(properties) = propertiesOf(device);
}
#endif

#if CUDART_VERSION < 13000
void cudart::cudaThreadExit() { cudart::cudaDeviceReset(); }

// NOLINTBEGIN(readability-non-const-parameter): the header's
/// These two change a double only for devices from before doubles.
void cudart::cudaSetDoubleForDevice(double* value) { expect(value != nullptr); }

void cudart::cudaSetDoubleForHost(double* value) { expect(value != nullptr); }
// NOLINTEND(readability-non-const-parameter)
#endif

void cudart::cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  pointee(properties) = propertiesOf(device);
}

void cudart::cudaSetDevice(int device) {
  driver::cuCtxSetCurrent(primaryContextOf(device));
  thisThread().preferredDevice = device;
}

void cudart::cudaGetDevice(int* device) { pointee(device) = currentDevice().ordinal(); }

#if CUDART_VERSION >= 12000
void cudart::cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  expect(flags <= cudaInitDeviceFlagsAreValid);
  if (flags == cudaInitDeviceFlagsAreValid) {
    driver::cuDevicePrimaryCtxSetFlags_v2(device, deviceFlags);
  }
  primaryContextOf(device);
}
#endif

void cudart::cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  expect(wanted != nullptr);
  pointee(device) = 0;  // all are alike
}

void cudart::cudaSetValidDevices(int* devices, int count) {
  expect(count >= 0);
  for (const int device : listOf(devices, count)) {
    visibleDevice(device);
  }
  thisThread().preferredDevice = count > 0 ? devices[0] : 0;
}

void cudart::cudaSetDeviceFlags(unsigned flags) {
  driver::cuDevicePrimaryCtxSetFlags_v2(currentDevice().ordinal(), flags);
}

void cudart::cudaGetDeviceFlags(unsigned* flags) {
  int active = 0;
  driver::cuDevicePrimaryCtxGetState(currentDevice().ordinal(), flags, &active);
  *flags |= cudaDeviceMapHost;
}

void cudart::cudaDeviceReset() {
  currentDevice().resetPrimary();
  takeLastRuntimeError();
}

void cudart::cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  driver::cuCtxEnablePeerAccess(primaryContextOf(peer), flags);
}

void cudart::cudaDeviceDisablePeerAccess(int peer) {
  driver::cuCtxDisablePeerAccess(primaryContextOf(peer));
}

void cudart::cudaStreamCreate(cudaStream_t* stream) {
  driver::cuStreamCreate(stream, CU_STREAM_DEFAULT);
}

void cudart::cudaEventCreate(cudaEvent_t* event) { driver::cuEventCreate(event, CU_EVENT_DEFAULT); }

}  // namespace anywarp
