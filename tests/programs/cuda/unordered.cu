// Prints the bits of results that depend on the order in which work is done.
#include "check.cuh"

__device__ float termFor(unsigned index) { return __sinf(index) * (1 + index % 1021); }

__global__ void addAtomically(float* total, unsigned seed) {
  atomicAdd(total, termFor(seed + blockIdx.x * blockDim.x + threadIdx.x));
}

__global__ void sumByStride(float* sums) {
  float sum = 0;
  for (unsigned index = blockIdx.x; index < 100000; index += gridDim.x) {
    sum += termFor(index);
  }
  sums[blockIdx.x] = sum;
}

__global__ void makeTargets(unsigned* targets) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  targets[index] = index * 2654435761U >> 16;
}

__global__ void scatter(const unsigned* targets, unsigned* winners) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  winners[targets[index]] = index;
}

__global__ void queueUp(unsigned* length, unsigned* queue) {
  queue[atomicAdd(length, 1)] = blockIdx.x;
}

__global__ void raceOnOneWord(unsigned* words) { words[0] = words[0] * 3 + 1; }

__global__ void signOneWord(unsigned* words) { words[1] = blockIdx.x; }

void print(const void* words, size_t count) {
  finishKernels();
  unsigned long long hash = 0;
  for (size_t index = 0; index < count; ++index) {
    hash = hash * 1099511628211 + static_cast<const unsigned*>(words)[index];
  }
  std::printf("%llx\n", hash);
}

int main() {
  constexpr int kBlocks = 2048;
  auto* floats = managed<float>(4096);
  auto* words = managed<unsigned>(kBlocks * 256);
  auto* winners = managed<unsigned>(1 << 16);
  addAtomically<<<kBlocks, 256>>>(floats, 0);
  print(floats, 1);

  cudaStream_t streams[3];
  for (cudaStream_t& stream : streams) {
    SUCCEED(cudaStreamCreate(&stream));
  }
  for (unsigned launch = 0; launch < 90; ++launch) {
    addAtomically<<<1 + launch % 7, 256, 0, streams[launch / 5 % 3]>>>(floats, launch);
  }
  print(floats, 1);

  int multiprocessors = 0;
  SUCCEED(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  sumByStride<<<multiprocessors, 1>>>(floats);
  print(floats, multiprocessors);

  makeTargets<<<kBlocks, 256>>>(words);
  scatter<<<kBlocks, 256>>>(words, winners);
  print(winners, 1 << 16);

  raceOnOneWord<<<100000, 1>>>(winners);
  signOneWord<<<100000, 1>>>(winners);
  print(winners, 2);

  winners[0] = 0;
  queueUp<<<kBlocks, 64>>>(winners, words);
  print(words, kBlocks * 64);
}
