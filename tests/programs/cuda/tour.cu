// A little of everything that goes through nvcc's start-up code and the runtime's entry points.
#include <sys/wait.h>

#include <cstring>

#include "check.cuh"

#ifdef __CUDACC_RDC__
__device__ int scaled(int value);
extern __constant__ int factor;
#else
#include "tour_scale.cu"
#endif

constexpr int kBlocks = 40;
constexpr int kThreads = 96;

__device__ int launches = 5;
__managed__ int total;

__global__ void reverse(int* values) {
  extern __shared__ int staged[];
  values += blockIdx.x * blockDim.x;
  staged[threadIdx.x] = scaled(values[threadIdx.x]);
  __syncthreads();
  values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
  atomicAdd(&total, 1);
  if (blockIdx.x == 1 && threadIdx.x == 2) {
    printf("kernel %d %.1f %s\n", ++launches, 0.5, "text");
  }
}

bool processHolds(const char* library) {
  FILE* maps = std::fopen("/proc/self/maps", "r");
  bool found = false;
  for (char line[4096]; std::fgets(line, sizeof line, maps) != nullptr;) {
    found = found || std::strstr(line, library) != nullptr;
  }
  std::fclose(maps);
  return found;
}

int main() {
  int version;
  SUCCEED(cudaRuntimeGetVersion(&version));
  EXPECT(version / 1000 == CUDART_VERSION / 1000);
  cudaDeviceProp device;
  SUCCEED(cudaGetDeviceProperties(&device, 0));
  EXPECT(device.major == 8 && device.warpSize == 32 && device.multiProcessorCount > 0);

  static int values[kBlocks * kThreads];
  for (int i = 0; i < kBlocks * kThreads; ++i) {
    values[i] = i;
  }
  const int three = 3;
  int* onDevice;
  cudaStream_t stream;
  SUCCEED(cudaMemcpyToSymbol(factor, &three, sizeof three));
  SUCCEED(cudaMalloc(&onDevice, sizeof values));
  SUCCEED(cudaStreamCreate(&stream));
  SUCCEED(cudaMemcpyAsync(onDevice, values, sizeof values, cudaMemcpyHostToDevice, stream));
  reverse<<<kBlocks, kThreads, kThreads * sizeof(int), stream>>>(onDevice);
  SUCCEED(cudaGetLastError());
  std::puts("host");
  SUCCEED(cudaStreamSynchronize(stream));
  SUCCEED(cudaMemcpy(values, onDevice, sizeof values, cudaMemcpyDeviceToHost));
  finishKernels();
  for (int i = 0; i < kBlocks * kThreads; ++i) {
    EXPECT(values[i] == 3 * (i / kThreads * kThreads + kThreads - 1 - i % kThreads));
  }
  EXPECT(total == kBlocks * kThreads);

  // Polling leaves the copy to another thread, which ThreadSanitizer must not take for a race.
  int* pinned;
  SUCCEED(cudaMallocHost(&pinned, sizeof values));
  SUCCEED(cudaMemcpyAsync(pinned, onDevice, sizeof values, cudaMemcpyDeviceToHost, stream));
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
  }
  EXPECT(pinned[0] == values[0]);
  SUCCEED(cudaFreeHost(pinned));
  SUCCEED(cudaFree(onDevice));

  // The compiler is neither in this process nor its child. A Vulkan driver may bring its own LLVM.
  EXPECT(processHolds("libanywarp.so") && (!processHolds("LLVM") || processHolds("libvulkan")));
  EXPECT(waitpid(-1, nullptr, WNOHANG) < 0);
  std::puts("done");
}
