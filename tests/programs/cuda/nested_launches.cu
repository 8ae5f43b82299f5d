// Dynamic parallelism.
#include <cstring>

#include "check.cuh"

struct Step {
  char digit;
  long long base;
};

__global__ void append(long long* number, Step step) { *number = *number * step.base + step.digit; }

__global__ void appendTwice(long long* number) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, {4, 10});
  append<<<1, 1>>>(number, {3, 10});
}

/// The digits come out in order only if the tail waits for all other work, grandchildren included.
__global__ void orderChildren(long long* number) {
  cudaStream_t first;
  cudaStream_t second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  *number = 1;
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, {6, 10});
  append<<<1, 1, 0, first>>>(number, {2, 10});
  appendTwice<<<1, 1, 0, first>>>(number);
  cudaEventRecord(done, first);
  cudaStreamWaitEvent(second, done, 0);
  append<<<1, 1, 0, second>>>(number, {5, 10});
  cudaEventDestroy(done);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

__global__ void branch(int* nodes, int depth) {
  atomicAdd(nodes, 1);
  if (depth > 0) {
    branch<<<dim3(1, 2), 2, 0, cudaStreamFireAndForget>>>(nodes, depth - 1);
  }
}

__global__ void release(void* memory) { cudaFree(memory); }

__global__ void moveBytes(char* text) {
  char* scratch;
  cudaMalloc(&scratch, 4);
  cudaMemsetAsync(scratch, 'a', 4, nullptr);
  cudaMemcpyAsync(text, scratch, 4, cudaMemcpyDeviceToDevice, nullptr);
  cudaMemset2DAsync(text, 2, 'b', 1, 2, nullptr);
  cudaMemcpy2DAsync(text + 4, 1, text + 1, 2, 1, 2, cudaMemcpyDeviceToDevice, nullptr);
  release<<<1, 1>>>(scratch);
}

__global__ void ask(int* answers) {
  if (threadIdx.x == 1) {
    branch<<<1, 5000>>>(answers, 0);
  }
  __syncthreads();
  answers[threadIdx.x] = cudaGetLastError();
  if (threadIdx.x == 1) {
    answers[2] = cudaPeekAtLastError();
    cudaDeviceGetAttribute(&answers[3], cudaDevAttrWarpSize, 0);
    cudaGetDeviceCount(&answers[4]);
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, branch);
    answers[5] = attributes.ptxVersion;
    answers[6] = static_cast<unsigned char>(cudaGetErrorName(cudaSuccess)[4]);
  }
}

int main() {
  auto* number = managed<long long>(1);
  orderChildren<<<1, 1>>>(number);
  finishKernels();
  EXPECT(*number == 123456);

  int* nodes = managed<int>(1);
  branch<<<1, 1>>>(nodes, 4);
  finishKernels();
  EXPECT(*nodes == 1 + 4 + 16 + 64 + 256);

  char* text = managed<char>(7);
  moveBytes<<<1, 1>>>(text);
  finishKernels();
  EXPECT(std::strcmp(text, "babaaa") == 0);

  int* answers = managed<int>(7);
  ask<<<1, 2>>>(answers);
  finishKernels();
  const int expected[] = {cudaSuccess, cudaErrorInvalidConfiguration, cudaSuccess, 32, 1, 80, 'S'};
  EXPECT(std::memcmp(answers, expected, sizeof expected) == 0);
}
