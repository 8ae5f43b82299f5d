// A library whose constructor runs a kernel, while the dynamic loader holds its lock.
#include "check.cuh"

__global__ void count(int* threads) { atomicAdd(threads, 1); }

int* const threads = [] {
  int* counted = managed<int>(1);
  count<<<1000, 64>>>(counted);
  finishKernels();
  return counted;
}();

extern "C" int countedThreads() { return *threads; }
