// Kernels that wait: for other blocks, for another stream and for the host.
#include <cooperative_groups.h>

#include "check.cuh"

constexpr int kRounds = 5;

__global__ void rotate(int* values) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const int self = grid.thread_rank();
  values[self] = self;
  for (int round = 0; round < kRounds; ++round) {
    grid.sync();
    const int next = values[(self + blockDim.x) % grid.size()];
    grid.sync();
    values[self] = next;
  }
}

void synchronizeAGrid() {
  constexpr int kThreads = 64;
  int blocks;
  int multiprocessors;
  SUCCEED(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate, kThreads, 0));
  SUCCEED(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  blocks *= multiprocessors;
  int* values = managed<int>(blocks * kThreads);
  void* arguments[] = {static_cast<void*>(&values)};
  SUCCEED(cudaLaunchCooperativeKernel(rotate, blocks, kThreads, arguments));
  finishKernels();
  for (int i = 0; i < blocks * kThreads; ++i) {
    EXPECT(values[i] == (i + kRounds * kThreads) % (blocks * kThreads));
  }
}

/// Each block waits for the one after it, which a GPU allows while all fit on it.
__global__ void passBackwards(volatile int* sums) {
  if (threadIdx.x == 0) {
    while (sums[blockIdx.x + 1] == 0) {
    }
    sums[blockIdx.x] = sums[blockIdx.x + 1] + 1;
  }
}

void waitForLaterBlocks() {
  constexpr int kBlocks = 150;
  int* sums = managed<int>(kBlocks + 1);
  sums[kBlocks] = 1;
  passBackwards<<<kBlocks, 32>>>(sums);
  finishKernels();
  EXPECT(sums[0] == kBlocks + 1);
}

__global__ void relay(const volatile int* from, int* to) {
  while (*from == 0) {
  }
  atomicAdd(to, 1);
}

void waitForAnotherStreamAndTheHost() {
  int* flags = managed<int>(3);
  for (int stage = 1; stage >= 0; --stage) {
    cudaStream_t stream;
    SUCCEED(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    relay<<<8, 32, 0, stream>>>(flags + stage, flags + stage + 1);
  }
  __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
  finishKernels();
  EXPECT(flags[2] == 8 * 32);
}

int main() {
  synchronizeAGrid();
  waitForLaterBlocks();
  waitForAnotherStreamAndTheHost();
}
