// Runs the bug that its argument names. A comment on the faulty line has the bug's name and what
// `--check` must say. Each program ends with status 0, whatever has happened.
#include <cuda_pipeline.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

constexpr int kCount = 100;
__device__ int table[16];
__constant__ int constants[8];

__global__ void writePastEnd(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // write-past-end: out-of-bounds write
}

__global__ void readBeforeStart(const int* in, int* out) {
  const int left = in[static_cast<int>(threadIdx.x) - 1];  // read-before: out-of-bounds read
  out[threadIdx.x] = left;
}

__global__ void strideTooFar(int* out) {
  out[threadIdx.x << 20] = 1;  // into-a-neighbour: out-of-bounds write
}

__global__ void countPastEnd(int* bins) {
  atomicAdd(&bins[kCount + threadIdx.x], 1);  // atomic-past-end: out-of-bounds atomic update
}

__global__ void overrunVariable() {
  table[threadIdx.x] = 1;  // variable: out-of-bounds write
}

__global__ void overrunConstant(int* out) {
  const int value = constants[threadIdx.x];  // constant: out-of-bounds read
  out[threadIdx.x] = value;
}

__global__ void touch(int* pointer) {
  *pointer = 1;  // host-pointer, null-pointer: out-of-bounds write
}

__global__ void overrunShared(int* out) {
  __shared__ int first[32];
  __shared__ int second[64];
  second[threadIdx.x] = 2;
  first[threadIdx.x] = 1;  // shared-overrun: out-of-bounds write
  __syncthreads();
  out[threadIdx.x] = first[31 - threadIdx.x % 32] + second[63 - threadIdx.x];
}

__global__ void overrunDynamic() {
  extern __shared__ int room[];
  room[threadIdx.x] = 1;  // dynamic-overrun: out-of-bounds write
}

__global__ void overrunLocal(int* out, int last) {
  int own[8];
  for (int index = 0; index <= last; ++index) {
    own[index] = index;  // local-overrun: out-of-bounds write
  }
  *out = own[last / 2];
}

__global__ void misalignWord(char* bytes) {
  *reinterpret_cast<int*>(bytes) = 1;  // misaligned-word: misaligned write
}

__global__ void misalignVector(const float4* in, float* out) {
  const float4 four = *in;  // misaligned-vector: misaligned read
  *out = four.x + four.y + four.z + four.w;
}

__global__ void misalignCopy(const int* in, int* out) {
  __shared__ __align__(16) int tile[4];
  __pipeline_memcpy_async(tile, in, 16);  // misaligned-copy: misaligned read
  __pipeline_commit();
  __pipeline_wait_prior(0);
  *out = tile[0];
}

__global__ void useFreed(int* pointer) {
  *pointer = 1;  // freed, freed-and-allocated, freed-in-stream: use after free
}

__global__ void useFreedHeap(int* out) {
  auto* own = static_cast<volatile int*>(malloc(sizeof(int)));
  *own = 1;
  free(const_cast<int*>(own));
  *out = *own;  // freed-in-kernel: use after free
}

__global__ void copyUnwritten(const int* in, int* out) {
  const int value = in[threadIdx.x];  // unwritten, half-written, managed, copied: uninitialized
  out[threadIdx.x] = value;
}

__global__ void branchOnUnwritten(const int* in) {
  if (in[0] > 0) {  // unwritten-branch: uninitialized
    printf("positive\n");
  }
}

__global__ void printUnwritten(const int* in) {
  printf("%d\n", in[0]);  // unwritten-printed: uninitialized
}

__global__ void addToUnwritten(int* total) {
  atomicAdd(total, 1);  // unwritten-total: uninitialized
}

__global__ void sumUnwrittenShared(int* out) {
  __shared__ int parts[32];
  if (threadIdx.x < 31) {
    parts[threadIdx.x] = 1;
  }
  __syncthreads();
  int sum = parts[threadIdx.x];  // unwritten-shared: uninitialized
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0U, sum, distance);
  }
  if (threadIdx.x == 0) {
    *out = sum;
  }
}

__global__ void reduceUnwritten(const int* in, int* out) {
  const int value = in[threadIdx.x];  // unwritten-reduced: uninitialized
  *out = __reduce_add_sync(~0U, value);
}

__global__ void readUnwrittenLocal(int* out, int count) {
  int own[16];
  for (int index = 0; index < count; ++index) {
    own[index] = index;
  }
  *out = own[count];  // unwritten-local: uninitialized
}

__global__ void readTooEarly(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.x] = 1;
  out[threadIdx.x] = tile[threadIdx.x % 32];  // read-after-write: shared-memory race
}

__global__ void overwriteTooEarly(int* out, int rounds) {
  __shared__ int tile[64];
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = 1;  // write-after-read: shared-memory race
    __syncthreads();
    out[threadIdx.x] += tile[threadIdx.x < 32 ? threadIdx.x + 32 : threadIdx.x];
  }
}

__global__ void writeTogether(int* out) {
  __shared__ int winner;
  winner = threadIdx.x;  // write-after-write: shared-memory race
  __syncthreads();
  *out = winner;
}

__global__ void reduceWithoutWarpSync(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = tile[threadIdx.x + 32] = 1;
  __syncwarp();
  for (int distance = blockDim.x / 2; distance > 0; distance /= 2) {
    tile[threadIdx.x] += tile[threadIdx.x + distance];  // within-warp: shared-memory race
  }
  __syncwarp();
  *out = tile[0];
}

__global__ void trustVolatile(int* out) {
  __shared__ volatile int tile[64];
  tile[threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.x] = 1;
  out[threadIdx.x] = tile[threadIdx.x % 32];  // volatile-across-warps: shared-memory race
}

__global__ void readDuringAtomics(int* out) {
  __shared__ int total;
  total = 0;
  __syncthreads();
  out[threadIdx.x] = total + atomicAdd(&total, 1);  // beside-atomics: shared-memory race
}

__global__ void countBeforeCleared(int* out) {
  __shared__ int bins[8];
  if (threadIdx.x < 8) {
    bins[threadIdx.x] = 0;
  }
  atomicAdd(&bins[threadIdx.x % 8], 1);  // before-clearing: shared-memory race
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x % 8];
}

__global__ void readAfterOwnAtomic(int* out) {
  __shared__ int total;
  total = 0;
  __syncthreads();
  atomicAdd(&total, 1);
  if (threadIdx.x == blockDim.x - 1) {
    *out = total;  // after-own-atomic: shared-memory race
  }
}

__global__ void readWhatOthersAgreeOn(int* out, int writers) {
  __shared__ int value;
  if (threadIdx.x < writers) {
    value = writers;
  }
  __syncwarp();
  out[threadIdx.x] = value;  // others-agree: shared-memory race
}

__global__ void skipBarrier(int* out) {
  if (threadIdx.x < 16) {
    __syncthreads();  // skipped-barrier: divergent barrier
  }
  out[threadIdx.x] = 1;
}

__global__ void twoBarriers(int* out) {
  if (threadIdx.x < 32) {
    out[threadIdx.x] = 1;
    __syncthreads();  // two-barriers: divergent barrier
    out[0] = 1;
  } else {
    __syncthreads();
    atomicAdd(out, 1);
  }
}

__global__ void unevenLoop(int* out) {
  int sum = 0;
#pragma unroll 1
  for (int index = threadIdx.x; index < kCount; index += blockDim.x) {
    sum += out[index];
    __syncthreads();  // uneven-loop: divergent barrier
  }
  out[threadIdx.x] = sum;
}

__global__ void skipLastRound(int* out) {
  __shared__ int parts[64];
  parts[threadIdx.x] = 0;
  for (int round = 0; round < 2; ++round) {
    if (const int index = round * 64 + threadIdx.x; index < kCount) {
      parts[threadIdx.x] += out[index];
      __syncthreads();  // skipped-round: divergent barrier
    }
  }
  if (threadIdx.x == 0) {
    *out = parts[63];
  }
}

__global__ void strayFromMask() {
  if (threadIdx.x <= 16) {
    __syncwarp(0xffff);  // outside-mask: divergent warp operation
  }
}

__global__ void waitForAbsentLanes(int* out) {
  if (threadIdx.x < 16) {
    *out = __shfl_sync(~0U, *out, 0);  // absent-lanes: divergent barrier
  }
  __syncthreads();
}

int* fresh(int count = kCount) {
  int* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(int));  // leak: leak of 400 bytes
  return pointer;
}

int* freed(int* pointer) {
  cudaDeviceSynchronize();
  cudaFree(pointer);  // double-free: double free
  return pointer;
}

int main(int /*count*/, char** arguments) {
  int* zeros = fresh();
  int* unwritten = fresh();
  int* managed = nullptr;
  std::vector<int> onHost(kCount);
  cudaMemset(zeros, 0, kCount * sizeof(int));
  cudaMallocManaged(&managed, kCount * sizeof(int));
  const std::map<std::string, std::function<void()>> bugs{
      {"none", [] {}},
      {"write-past-end", [&] { writePastEnd<<<2, dim3(64)>>>(zeros); }},
      {"read-before", [&] { readBeforeStart<<<1, 32>>>(zeros, unwritten); }},
      {"into-a-neighbour",
       [&] {
         int* large = fresh(2 << 20);
         strideTooFar<<<1, 2>>>(zeros);
         freed(large);
       }},
      {"atomic-past-end", [&] { countPastEnd<<<1, 1>>>(zeros); }},
      {"variable", [&] { overrunVariable<<<1, 17>>>(); }},
      {"constant", [&] { overrunConstant<<<1, 9>>>(zeros); }},
      {"host-pointer", [&] { touch<<<1, 1>>>(onHost.data()); }},
      {"null-pointer", [&] { touch<<<1, 1>>>(nullptr); }},
      {"shared-overrun", [&] { overrunShared<<<1, 64>>>(zeros); }},
      {"dynamic-overrun", [&] { overrunDynamic<<<1, 64, 64>>>(); }},
      {"local-overrun", [&] { overrunLocal<<<1, 1>>>(zeros, 8); }},
      {"misaligned-word", [&] { misalignWord<<<1, 1>>>(reinterpret_cast<char*>(zeros) + 2); }},
      {"misaligned-vector",
       [&] {
         misalignVector<<<1, 1>>>(reinterpret_cast<float4*>(zeros + 1),
                                  reinterpret_cast<float*>(zeros));
       }},
      {"misaligned-copy", [&] { misalignCopy<<<1, 1>>>(zeros + 2, zeros); }},
      {"freed", [&] { useFreed<<<1, 1>>>(freed(fresh())); }},
      {"freed-and-allocated",
       [&] {
         int* old = freed(fresh());
         int* young = fresh();
         useFreed<<<1, 1>>>(old);
         freed(young);
       }},
      {"freed-in-stream",
       [&] {
         int* pointer = nullptr;
         cudaMallocAsync(&pointer, sizeof(int), nullptr);
         touch<<<1, 1>>>(pointer);
         cudaFreeAsync(pointer, nullptr);
         useFreed<<<1, 1>>>(pointer);
       }},
      {"freed-in-kernel", [&] { useFreedHeap<<<1, 1>>>(zeros); }},
      {"unwritten", [&] { copyUnwritten<<<1, 32>>>(unwritten, zeros); }},
      {"half-written",
       [&] {
         cudaMemset(unwritten, 0, 32);
         copyUnwritten<<<1, 32>>>(unwritten, zeros);
       }},
      {"managed",
       [&] {
         std::fill_n(managed, 31, 1);
         copyUnwritten<<<1, 32>>>(managed, zeros);
       }},
      {"copied",
       [&] {
         cudaMemcpy(managed, unwritten, kCount * sizeof(int), cudaMemcpyDefault);
         copyUnwritten<<<1, 32>>>(managed, zeros);
       }},
      {"unwritten-branch", [&] { branchOnUnwritten<<<1, 1>>>(unwritten); }},
      {"unwritten-printed", [&] { printUnwritten<<<1, 1>>>(unwritten); }},
      {"unwritten-total", [&] { addToUnwritten<<<1, 32>>>(unwritten); }},
      {"unwritten-shared", [&] { sumUnwrittenShared<<<1, 32>>>(zeros); }},
      {"unwritten-reduced", [&] { reduceUnwritten<<<1, 32>>>(unwritten, zeros); }},
      {"unwritten-local", [&] { readUnwrittenLocal<<<1, 1>>>(zeros, 5); }},
      {"read-after-write", [&] { readTooEarly<<<1, 64>>>(zeros); }},
      {"write-after-read", [&] { overwriteTooEarly<<<1, 64>>>(zeros, 2); }},
      {"write-after-write", [&] { writeTogether<<<1, 2>>>(zeros); }},
      {"within-warp", [&] { reduceWithoutWarpSync<<<1, 32>>>(zeros); }},
      {"volatile-across-warps", [&] { trustVolatile<<<1, 64>>>(zeros); }},
      {"beside-atomics", [&] { readDuringAtomics<<<1, 64>>>(zeros); }},
      {"before-clearing", [&] { countBeforeCleared<<<1, 64>>>(zeros); }},
      {"after-own-atomic", [&] { readAfterOwnAtomic<<<1, 64>>>(zeros); }},
      {"others-agree", [&] { readWhatOthersAgreeOn<<<1, 64>>>(zeros, 32); }},
      {"skipped-barrier", [&] { skipBarrier<<<1, 64>>>(zeros); }},
      {"two-barriers", [&] { twoBarriers<<<1, 64>>>(zeros); }},
      {"uneven-loop", [&] { unevenLoop<<<1, 64>>>(zeros); }},
      {"skipped-round", [&] { skipLastRound<<<1, 64>>>(zeros); }},
      {"outside-mask", [&] { strayFromMask<<<1, 32>>>(); }},
      {"absent-lanes", [&] { waitForAbsentLanes<<<1, 32>>>(zeros); }},
      {"double-free", [&] { freed(freed(fresh())); }},
      {"leak", [&] { fresh(); }},
  };
  bugs.at(arguments[1])();
  for (int* pointer : {zeros, unwritten, managed}) {
    freed(pointer);
  }
}
