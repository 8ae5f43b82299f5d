// Each kernel's name ends in how many of its loads must be coherent. Their blocks have 256 threads.

__shared__ int tile[256];

/// Only shared memory crosses the barrier.
extern "C" __global__ void through_shared_0(const int* in, int* out) {
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[255 - threadIdx.x] + in[threadIdx.x + 1000];
}

extern "C" __global__ void through_global_1(int* words, int* out) {
  words[threadIdx.x] = blockIdx.x;
  __syncthreads();
  out[threadIdx.x] = words[255 - threadIdx.x];
}

extern "C" __global__ void within_a_warp_1(int* words, int* out) {
  words[threadIdx.x] = blockIdx.x;
  __syncwarp();
  out[threadIdx.x] = words[threadIdx.x ^ 1];
}

extern "C" __global__ void beside_read_only_1(int* words, const int* table, int* out) {
  words[threadIdx.x] = blockIdx.x;
  __syncthreads();
  out[threadIdx.x] = words[255 - threadIdx.x] + __ldg(&table[threadIdx.x]);
}

/// The store is only before the barrier in the next round.
extern "C" __global__ void round_a_loop_1(int* words, int rounds) {
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    words[round * 256 + 256 + threadIdx.x] = words[round * 256 + 255 - threadIdx.x];
  }
}

extern "C" __global__ void from_threads_that_exit_1(int* words, int* out) {
  if (threadIdx.x >= 128) {
    words[threadIdx.x] = blockIdx.x;
    return;
  }
  __syncthreads();
  out[threadIdx.x] = words[threadIdx.x + 128];
}

/// One thread learns that the other blocks have written, and tells its own.
extern "C" __global__ void from_other_blocks_1(const int* words, unsigned* finished, int* out) {
  if (threadIdx.x == 0) {
    tile[0] = atomicAdd(finished, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (tile[0] != 0) {
    out[threadIdx.x] = words[threadIdx.x];
  }
}

extern "C" __global__ void after_a_fence_1(const int* words, unsigned* ready, int* out) {
  if (atomicAdd(ready, 0) != 0) {
    __threadfence();
    out[threadIdx.x] = words[threadIdx.x];
  }
}
