// Correct kernels that look like the bugs that `--check` finds.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>

#include <cuda/barrier>

#include "check.cuh"

namespace cg = cooperative_groups;

struct Padded {
  char tag;
  double value;
};

__global__ void returnEarly(int* out, int count) {
  __shared__ int tile[128];
  if (threadIdx.x >= count) {
    return;
  }
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

__global__ void returnFromLoop(int* out, int rounds) {
  __shared__ int tile[128];
  tile[threadIdx.x] = 1;
  for (int width = 64; width >= 64 >> rounds; width /= 2) {
    __syncthreads();
    if (threadIdx.x >= width) {
      return;
    }
    tile[threadIdx.x] += tile[threadIdx.x + width];
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    *out = tile[0];
  }
}

__global__ void agreeOnFlag(int* out) {
  __shared__ int flag;
  flag = blockIdx.x + 7;
  __syncwarp();
  out[threadIdx.x] = flag;
}

__global__ void dropGarbage(int* out, int count) {
  __shared__ int tile[128];
  if (threadIdx.x < count) {
    tile[threadIdx.x] = 1;
  }
  __syncthreads();
  const int next = static_cast<volatile int*>(tile)[threadIdx.x + 1];
  const int theirs = __shfl_down_sync(~0U, next, 1);
  out[threadIdx.x] = threadIdx.x % 32 < 31 && threadIdx.x + 2 < count ? theirs : 0;
}

__global__ void fillPadded(Padded* out) {
  out[threadIdx.x].tag = 1;
  out[threadIdx.x].value = 2;
}

__global__ void copyWords(const long long* in, long long* out) {
  out[threadIdx.x] = in[threadIdx.x];
}

__global__ void handOver(int* out) {
  __shared__ int message;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) {
    ready = 0;
  }
  __syncthreads();
  if (threadIdx.x == 32) {
    message = 5;
    __threadfence_block();
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (ready == 0) {
    }
    __threadfence_block();
    *out = message;
  }
}

__global__ void reduceInStep(int* out) {
  __shared__ volatile int tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x < 32) {
    for (int distance = 32; distance > 0; distance /= 2) {
      tile[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + distance];
    }
    out[threadIdx.x] = tile[0];
  }
}

__global__ void namedBarrier(int* out) {
  __shared__ int tile[32];
  if (threadIdx.x < 32) {
    tile[threadIdx.x] = 3;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x - 32] = tile[threadIdx.x - 32];
  }
}

__global__ void barrierObject(const int* in, int* out) {
  __shared__ int tile[64];
  __shared__ uint64_t room;
  auto& barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(room);
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) {
    init(&barrier, block.size());
  }
  block.sync();
  cuda::memcpy_async(block, tile, in, sizeof tile, barrier);
  barrier.arrive_and_wait();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void wideTiles(int* out) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[threadIdx.x] = cg::reduce(tile, cg::reduce(tile, 1, cg::plus<int>()), cg::plus<int>());
}

__global__ void matrices(int* out) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half ones[256];
  __shared__ __align__(32) float sums[256];
  for (int index = threadIdx.x; index < 256; index += 32) {
    ones[index] = 1;
  }
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, ones, 16);
  load_matrix_sync(b, ones, 16);
  mma_sync(c, a, b, c);
  store_matrix_sync(sums, c, 16, mem_row_major);
  __syncwarp();
  out[threadIdx.x] = static_cast<int>(sums[255 - threadIdx.x]);
}

__device__ __noinline__ int depthOf(const int* levels, int level) {
  int own[4];
  own[level % 4] = levels[(level + 1) % 4] + 1;
  return level == 0 ? own[0] : depthOf(own, level - 1);
}

__global__ void recurse(int* out, int level) { *out = depthOf(out, level); }

int main() {
  int* out = managed<int>(256);
  Padded* padded = nullptr;
  SUCCEED(cudaMalloc(&padded, 8 * sizeof(Padded)));
  const auto expectFirst = [&](int value) {
    finishKernels();
    EXPECT(out[0] == value);
  };
  returnEarly<<<1, 128>>>(out, 40);
  expectFirst(39);
  returnFromLoop<<<1, 128>>>(out, 3);
  expectFirst(16);
  agreeOnFlag<<<1, 128>>>(out);
  expectFirst(7);
  dropGarbage<<<1, 64>>>(out, 40);
  expectFirst(1);
  fillPadded<<<1, 8>>>(padded);
  copyWords<<<1, 16>>>(reinterpret_cast<long long*>(padded), reinterpret_cast<long long*>(out));
  handOver<<<1, 64>>>(out);
  expectFirst(5);
  reduceInStep<<<1, 64>>>(out);
  expectFirst(64);
  namedBarrier<<<1, 64>>>(out);
  expectFirst(3);
  barrierObject<<<1, 64>>>(out + 128, out);
  expectFirst(0);
  recurse<<<1, 1>>>(out, 9);
  expectFirst(10);
  wideTiles<<<1, 128>>>(out);
  expectFirst(64 * 64);
  matrices<<<1, 32>>>(out);
  expectFirst(16);
  SUCCEED(cudaFree(padded));
  SUCCEED(cudaFree(out));
}
