// What libcudart exports. Only the generator reads this file.
#pragma once

#include <cuda_runtime_api.h>

// From cuda_profiler_api.h, which comes in a package of its own.
cudaError_t cudaProfilerStart();
cudaError_t cudaProfilerStop();
#if CUDART_VERSION < 12000
cudaError_t cudaProfilerInitialize(const char* configFile, const char* outputFile, int outputMode);
#endif

// What the code that nvcc and clang generate calls. crt/host_runtime.h and crt/device_functions.h
// declare these, but compile only inside such code.
void** __cudaRegisterFatBinary(void* image);
void __cudaRegisterFatBinaryEnd(void** library);
void __cudaUnregisterFatBinary(void** library);
void __cudaRegisterFunction(void** library, const char* stub, char* deviceFunction,
                            const char* name, int threadLimit, uint3* thread, uint3* block,
                            dim3* blockSize, dim3* gridSize, int* warpSize);
void __cudaRegisterVar(void** library, char* shadow, char* deviceAddress, const char* name,
                       int external, size_t bytes, int constant, int global);
void __cudaRegisterManagedVar(void** library, void** pointer, char* deviceAddress, const char* name,
                              int external, size_t bytes, int constant, int global);
char __cudaInitModule(void** library);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes,
                                     cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, void* stream);
#if CUDART_VERSION < 12000
void __cudaRegisterTexture(void** library, const struct textureReference* shadow,
                           const void** deviceAddress, const char* name, int dimensions,
                           int normalized, int external);
void __cudaRegisterSurface(void** library, const struct surfaceReference* shadow,
                           const void** deviceAddress, const char* name, int dimensions,
                           int external);
#else
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t sharedBytes, cudaStream_t stream);
cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t sharedBytes, cudaStream_t stream);
#endif
