// A kernel that is large enough to start as a draft. Every launch must give the host's bits.
// Usage: drafts once|again|long. The last two go on until standard input ends.
#include <poll.h>

#include <cmath>
#include <string_view>

#include "check.cuh"

constexpr int kThreads = 64;
constexpr int kSteps = 600;

__host__ __device__ float mix(float x) {
#pragma unroll
  for (int step = 1; step <= kSteps; ++step) {
    x = fabsf(fmaf(x, 0.75f, 1.0f / step) - 0.5f);
  }
  return x;
}

// Blocks do no more once the host says so.
__global__ void run(const float* expected, int* wrong, const volatile int* stop) {
  __shared__ float mixed[kThreads];
  if (__syncthreads_or(*stop) != 0) {
    return;
  }
  mixed[threadIdx.x] = mix(threadIdx.x);
  __syncthreads();
  if (const int other = kThreads - 1 - threadIdx.x; mixed[other] != expected[other]) {
    atomicAdd(wrong, 1);
  }
}

bool inputHasEnded(int milliseconds) {
  pollfd input{.fd = 0, .events = POLLIN};
  return poll(&input, 1, milliseconds) == 1;
}

int main(int /*count*/, char** arguments) {
  const std::string_view mode = arguments[1];
  auto* expected = managed<float>(kThreads);
  int* wrong = managed<int>(2);
  for (int thread = 0; thread < kThreads; ++thread) {
    expected[thread] = mix(thread);
  }
  if (mode == "long") {
    run<<<1 << 20, kThreads>>>(expected, wrong, wrong + 1);
    inputHasEnded(-1);
    wrong[1] = 1;
  }
  do {
    run<<<mode == "once" ? 1 : 100, kThreads>>>(expected, wrong, wrong + 1);
    finishKernels();
  } while (mode == "again" && !inputHasEnded(0));
  EXPECT(*wrong == 0);
}
