// Runtime functions that are a driver function under another name: same parameters, same meaning.
#include "api/abi_cast.h"
#include "cudart_api.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
/// The generator finds the pair in the symbol table, and has the entry point call the driver's.
#define FORWARD(from, to)                                       \
  static_assert(api::sameParameters(cudart::from, driver::to)); \
  namespace forwards::from {                                    \
  extern const bool to = true;                                  \
  }                                                             \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)

namespace anywarp::cudart::inline ANYWARP_CUDART {

FORWARD(cudaDriverGetVersion, cuDriverGetVersion);
FORWARD(cudaGetExportTable, cuGetExportTable);
FORWARD(cudaProfilerStart, cuProfilerStart);
FORWARD(cudaProfilerStop, cuProfilerStop);

FORWARD(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache);
FORWARD(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer);
FORWARD(cudaDeviceGetAttribute, cuDeviceGetAttribute);
FORWARD(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId);
FORWARD(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig);
FORWARD(cudaDeviceGetLimit, cuCtxGetLimit);
FORWARD(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute);
FORWARD(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId);
FORWARD(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig);
FORWARD(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange);
FORWARD(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig);
FORWARD(cudaDeviceSetLimit, cuCtxSetLimit);
FORWARD(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig);
FORWARD(cudaDeviceSynchronize, cuCtxSynchronize);

FORWARD(cudaStreamAddCallback, cuStreamAddCallback);
FORWARD(cudaStreamCopyAttributes, cuStreamCopyAttributes);
FORWARD(cudaStreamCreateWithFlags, cuStreamCreate);
FORWARD(cudaStreamCreateWithPriority, cuStreamCreateWithPriority);
FORWARD(cudaStreamDestroy, cuStreamDestroy_v2);
FORWARD(cudaStreamGetAttribute, cuStreamGetAttribute);
FORWARD(cudaStreamGetFlags, cuStreamGetFlags);
FORWARD(cudaStreamGetPriority, cuStreamGetPriority);
FORWARD(cudaStreamQuery, cuStreamQuery);
FORWARD(cudaStreamSetAttribute, cuStreamSetAttribute);
FORWARD(cudaStreamSynchronize, cuStreamSynchronize);
FORWARD(cudaStreamWaitEvent, cuStreamWaitEvent);

FORWARD(cudaEventCreateWithFlags, cuEventCreate);
FORWARD(cudaEventDestroy, cuEventDestroy_v2);
FORWARD(cudaEventElapsedTime, cuEventElapsedTime_v2);
FORWARD(cudaEventQuery, cuEventQuery);
FORWARD(cudaEventRecord, cuEventRecord);
FORWARD(cudaEventRecordWithFlags, cuEventRecordWithFlags);
FORWARD(cudaEventSynchronize, cuEventSynchronize);

FORWARD(cudaFree, cuMemFree_v2);
FORWARD(cudaFreeHost, cuMemFreeHost);
FORWARD(cudaHostAlloc, cuMemHostAlloc);
FORWARD(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2);
FORWARD(cudaHostGetFlags, cuMemHostGetFlags);
FORWARD(cudaHostRegister, cuMemHostRegister_v2);
FORWARD(cudaHostUnregister, cuMemHostUnregister);
FORWARD(cudaMalloc, cuMemAlloc_v2);
FORWARD(cudaMallocHost, cuMemAllocHost_v2);
FORWARD(cudaMallocManaged, cuMemAllocManaged);
FORWARD(cudaMemGetInfo, cuMemGetInfo_v2);
FORWARD(cudaMemRangeGetAttribute, cuMemRangeGetAttribute);
FORWARD(cudaMemRangeGetAttributes, cuMemRangeGetAttributes);

FORWARD(cudaFuncSetAttribute, cuFuncSetAttribute);
FORWARD(cudaFuncSetCacheConfig, cuFuncSetCacheConfig);
FORWARD(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig);
FORWARD(cudaGetFuncBySymbol, cuKernelGetFunction);
FORWARD(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock);
FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor);
FORWARD(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);

FORWARD(cudaLaunchHostFunc, cuLaunchHostFunc);
FORWARD(cudaStreamAttachMemAsync, cuStreamAttachMemAsync);

FORWARD(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool);
FORWARD(cudaDeviceGetMemPool, cuDeviceGetMemPool);
FORWARD(cudaDeviceSetMemPool, cuDeviceSetMemPool);
FORWARD(cudaFreeAsync, cuMemFreeAsync);
FORWARD(cudaMallocAsync, cuMemAllocAsync);
FORWARD(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync);
FORWARD(cudaMemPoolCreate, cuMemPoolCreate);
FORWARD(cudaMemPoolDestroy, cuMemPoolDestroy);
FORWARD(cudaMemPoolGetAccess, cuMemPoolGetAccess);
FORWARD(cudaMemPoolGetAttribute, cuMemPoolGetAttribute);
FORWARD(cudaMemPoolSetAccess, cuMemPoolSetAccess);
FORWARD(cudaMemPoolSetAttribute, cuMemPoolSetAttribute);
FORWARD(cudaMemPoolTrimTo, cuMemPoolTrimTo);

FORWARD(cudaIpcCloseMemHandle, cuIpcCloseMemHandle);
FORWARD(cudaIpcGetEventHandle, cuIpcGetEventHandle);
FORWARD(cudaIpcGetMemHandle, cuIpcGetMemHandle);
FORWARD(cudaIpcOpenEventHandle, cuIpcOpenEventHandle);
FORWARD(cudaIpcOpenMemHandle, cuIpcOpenMemHandle_v2);
FORWARD(cudaMemPoolExportPointer, cuMemPoolExportPointer);
FORWARD(cudaMemPoolImportPointer, cuMemPoolImportPointer);

FORWARD(cudaStreamBeginCapture, cuStreamBeginCapture_v2);
FORWARD(cudaStreamEndCapture, cuStreamEndCapture);
FORWARD(cudaStreamIsCapturing, cuStreamIsCapturing);
FORWARD(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode);

FORWARD(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute);
FORWARD(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim);
FORWARD(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute);
FORWARD(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode);
FORWARD(cudaGraphAddEmptyNode, cuGraphAddEmptyNode);
FORWARD(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode);
FORWARD(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode);
FORWARD(cudaGraphAddHostNode, cuGraphAddHostNode);
FORWARD(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode);
FORWARD(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode);
FORWARD(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph);
FORWARD(cudaGraphClone, cuGraphClone);
FORWARD(cudaGraphCreate, cuGraphCreate);
FORWARD(cudaGraphDebugDotPrint, cuGraphDebugDotPrint);
FORWARD(cudaGraphDestroy, cuGraphDestroy);
FORWARD(cudaGraphDestroyNode, cuGraphDestroyNode);
FORWARD(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent);
FORWARD(cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent);
FORWARD(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent);
FORWARD(cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent);
FORWARD(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams);
FORWARD(cudaGraphExecDestroy, cuGraphExecDestroy);
FORWARD(cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent);
FORWARD(cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent);
FORWARD(cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams);
FORWARD(cudaGraphGetNodes, cuGraphGetNodes);
FORWARD(cudaGraphGetRootNodes, cuGraphGetRootNodes);
FORWARD(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams);
FORWARD(cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams);
FORWARD(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags);
FORWARD(cudaGraphKernelNodeCopyAttributes, cuGraphKernelNodeCopyAttributes);
FORWARD(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute);
FORWARD(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute);
FORWARD(cudaGraphLaunch, cuGraphLaunch);
FORWARD(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams);
FORWARD(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams);
FORWARD(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams);
FORWARD(cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams);
FORWARD(cudaGraphNodeFindInClone, cuGraphNodeFindInClone);
FORWARD(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled);
FORWARD(cudaGraphNodeGetType, cuGraphNodeGetType);
FORWARD(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled);
FORWARD(cudaGraphReleaseUserObject, cuGraphReleaseUserObject);
FORWARD(cudaGraphRetainUserObject, cuGraphRetainUserObject);
FORWARD(cudaGraphUpload, cuGraphUpload);
FORWARD(cudaUserObjectCreate, cuUserObjectCreate);
FORWARD(cudaUserObjectRelease, cuUserObjectRelease);
FORWARD(cudaUserObjectRetain, cuUserObjectRetain);
FORWARD(cudaGraphAddKernelNode, cuGraphAddKernelNode);
FORWARD(cudaGraphExecKernelNodeSetParams, cuGraphExecKernelNodeSetParams);
FORWARD(cudaGraphKernelNodeGetParams, cuGraphKernelNodeGetParams);
FORWARD(cudaGraphKernelNodeSetParams, cuGraphKernelNodeSetParams);

FORWARD(cudaDestroySurfaceObject, cuSurfObjectDestroy);
FORWARD(cudaDestroyTextureObject, cuTexObjectDestroy);
FORWARD(cudaGetMipmappedArrayLevel, cuMipmappedArrayGetLevel);

#if CUDART_VERSION < 12000
FORWARD(cudaGraphExecUpdate, cuGraphExecUpdate);
FORWARD(cudaGraphInstantiate, cuGraphInstantiate_v2);
#else
FORWARD(cudaStreamGetDevice, cuStreamGetDevice);
FORWARD(cudaStreamGetId, cuStreamGetId);
FORWARD(cudaFuncGetName, cuFuncGetName);
FORWARD(cudaFuncGetParamInfo, cuFuncGetParamInfo);
FORWARD(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph);
FORWARD(cudaGraphExecGetFlags, cuGraphExecGetFlags);
FORWARD(cudaGraphExecUpdate, cuGraphExecUpdate_v2);
FORWARD(cudaGraphInstantiate, cuGraphInstantiateWithFlags);
FORWARD(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams);
FORWARD(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels);
FORWARD(cudaLibraryGetGlobal, cuLibraryGetGlobal);
FORWARD(cudaLibraryGetKernel, cuLibraryGetKernel);
FORWARD(cudaLibraryGetKernelCount, cuLibraryGetKernelCount);
FORWARD(cudaLibraryGetManaged, cuLibraryGetManaged);
FORWARD(cudaLibraryLoadData, cuLibraryLoadData);
FORWARD(cudaLibraryLoadFromFile, cuLibraryLoadFromFile);
FORWARD(cudaLibraryUnload, cuLibraryUnload);
#endif

#if CUDART_VERSION / 1000 == 12
FORWARD(cudaEventElapsedTime_v2, cuEventElapsedTime_v2);
FORWARD(cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync);
FORWARD(cudaMemcpyBatchAsync, cuMemcpyBatchAsync);
FORWARD(cudaMemAdvise_v2, cuMemAdvise_v2);
FORWARD(cudaMemPrefetchAsync_v2, cuMemPrefetchAsync_v2);
FORWARD(cudaStreamGetCaptureInfo_v3, cuStreamGetCaptureInfo_v3);
FORWARD(cudaStreamUpdateCaptureDependencies_v2, cuStreamUpdateCaptureDependencies_v2);
FORWARD(cudaGraphAddDependencies_v2, cuGraphAddDependencies_v2);
FORWARD(cudaGraphGetEdges_v2, cuGraphGetEdges_v2);
FORWARD(cudaGraphNodeGetDependencies_v2, cuGraphNodeGetDependencies_v2);
FORWARD(cudaGraphNodeGetDependentNodes_v2, cuGraphNodeGetDependentNodes_v2);
FORWARD(cudaGraphRemoveDependencies_v2, cuGraphRemoveDependencies_v2);
#endif

#if CUDART_VERSION < 13000
FORWARD(cudaThreadGetCacheConfig, cuCtxGetCacheConfig);
FORWARD(cudaThreadGetLimit, cuCtxGetLimit);
FORWARD(cudaThreadSetCacheConfig, cuCtxSetCacheConfig);
FORWARD(cudaThreadSetLimit, cuCtxSetLimit);
FORWARD(cudaThreadSynchronize, cuCtxSynchronize);
FORWARD(cudaMemAdvise, cuMemAdvise);
FORWARD(cudaMemPrefetchAsync, cuMemPrefetchAsync);
FORWARD(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo);
FORWARD(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2);
FORWARD(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies);
FORWARD(cudaGraphAddDependencies, cuGraphAddDependencies);
FORWARD(cudaGraphGetEdges, cuGraphGetEdges);
FORWARD(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies);
FORWARD(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes);
FORWARD(cudaGraphRemoveDependencies, cuGraphRemoveDependencies);
#else
FORWARD(cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync_v2);
FORWARD(cudaMemcpyBatchAsync, cuMemcpyBatchAsync_v2);
FORWARD(cudaMemAdvise, cuMemAdvise_v2);
FORWARD(cudaMemPrefetchAsync, cuMemPrefetchAsync_v2);
FORWARD(cudaMemPrefetchBatchAsync, cuMemPrefetchBatchAsync);
FORWARD(cudaMemDiscardBatchAsync, cuMemDiscardBatchAsync);
FORWARD(cudaMemDiscardAndPrefetchBatchAsync, cuMemDiscardAndPrefetchBatchAsync);
FORWARD(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool);
FORWARD(cudaMemGetMemPool, cuMemGetMemPool);
FORWARD(cudaMemSetMemPool, cuMemSetMemPool);
FORWARD(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3);
FORWARD(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies_v2);
FORWARD(cudaGraphAddDependencies, cuGraphAddDependencies_v2);
FORWARD(cudaGraphGetEdges, cuGraphGetEdges_v2);
FORWARD(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies_v2);
FORWARD(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes_v2);
FORWARD(cudaGraphRemoveDependencies, cuGraphRemoveDependencies_v2);
#endif

}  // namespace anywarp::cudart::inline ANYWARP_CUDART
