// Makes the mistake that its argument names, prints the error that it gets, and lives on.
#include <cassert>
#include <string>

#include "check.cuh"

__global__ void store(int* place) { *place = 1; }

__global__ void insist(int limit) { assert(threadIdx.x < limit); }

__global__ void synchronizeWarpGroup() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.fence.sync.aligned;");
#endif
}

__device__ __noinline__ int descend(volatile int* depth) {
  const int before = *depth;
  return *depth < 0 ? 0 : descend(depth) * before + *depth;
}

__global__ void recurse(int* depth) { *depth = descend(depth); }

void report() {
  const cudaError_t launched = cudaGetLastError();
  std::puts(cudaGetErrorName(launched != cudaSuccess ? launched : cudaDeviceSynchronize()));
}

int main(int /*argc*/, char** argv) {
  const std::string mistake = argv[1];
  int* valid = nullptr;
  cudaMalloc(&valid, sizeof *valid);
  cudaMemset(valid, 0, sizeof *valid);
  if (mistake == "address") {
    store<<<64, 64>>>(reinterpret_cast<int*>(0x1000));
  } else if (mistake == "shape") {
    store<<<1, 2048>>>(valid);
  } else if (mistake == "memory") {
    void* huge;
    cudaMalloc(&huge, size_t{1} << 50);
  } else if (mistake == "assertion") {
    insist<<<1, 40>>>(39);
  } else if (mistake == "instruction") {
    synchronizeWarpGroup<<<1, 128>>>();
  } else if (mistake == "recursion") {
    recurse<<<1, 1>>>(valid);
  } else {
    store<<<1, 1>>>(valid);
  }
  report();
  store<<<1, 1>>>(valid);
  report();
}
