// Each program checks its own answers, and its exit status says whether all were right.
#pragma once

#include <cstdio>
#include <cstdlib>

#define EXPECT(condition) expectTrue(condition, #condition, __LINE__)
#define SUCCEED(call) EXPECT((call) == cudaSuccess)

inline void expectTrue(bool holds, const char* condition, int line) {
  if (!holds) {
    std::printf("line %d: not %s (%s)\n", line, condition, cudaGetErrorName(cudaGetLastError()));
    std::exit(1);
  }
}

/// Zeroed.
template <typename T>
T* managed(size_t count) {
  T* elements;
  SUCCEED(cudaMallocManaged(&elements, count * sizeof(T)));
  SUCCEED(cudaMemset(elements, 0, count * sizeof(T)));
  SUCCEED(cudaDeviceSynchronize());
  return elements;
}

inline void finishKernels() {
  SUCCEED(cudaGetLastError());
  SUCCEED(cudaDeviceSynchronize());
}
