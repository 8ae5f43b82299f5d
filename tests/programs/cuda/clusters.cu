// Clusters and bulk copies, as the toolkit's headers write them. With an argument, it makes the
// mistake of that name.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cudaTypedefs.h>

#include <cuda/barrier>
#include <cuda/ptx>
#include <string_view>
#include <vector>

#include "check.cuh"

#ifdef __clang__  // as clang-tidy, which lacks nvcc's forms of these
#undef __block_size__
#undef __cluster_dims__
#undef __launch_bounds__
#define __cluster_dims__(...)
#define __launch_bounds__(...)
#define __block_size__(...)
#endif

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr int kThreads = 128;

/// The bins are spread over the blocks of a cluster.
__global__ void histogram(const int* values, int count, int* bins, int binsOfBlock) {
  extern __shared__ int own[];
  const cg::cluster_group cluster = cg::this_cluster();
  for (int i = threadIdx.x; i < binsOfBlock; i += blockDim.x) {
    own[i] = 0;
  }
  cluster.sync();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(cluster.map_shared_rank(own, values[i] / binsOfBlock) + values[i] % binsOfBlock, 1);
  }
  cluster.sync();
  for (int i = threadIdx.x; i < binsOfBlock; i += blockDim.x) {
    atomicAdd(bins + cluster.block_rank() * binsOfBlock + i, own[i]);
  }
}

/// A tile of two warps keeps its scratch space in each block's reserved shared memory.
__global__ void __cluster_dims__(2) sumOfNeighbour(int* sums) {
  __shared__ int sum;
  const cg::cluster_group cluster = cg::this_cluster();
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int total = cg::reduce(tile, static_cast<int>(blockIdx.x), cg::plus<int>());
  if (threadIdx.x == 0) {
    sum = total;
  }
  cluster.barrier_wait(cluster.barrier_arrive());
  sums[blockIdx.x] = *cluster.map_shared_rank(&sum, cluster.block_rank() ^ 1);
  cluster.sync();
}

__global__ void __cluster_dims__() ofAnySize(unsigned* size) { *size = __clusterSizeInBlocks(); }

__global__ void __launch_bounds__(kThreads, 1, 2) ofTwoAtMost(unsigned* isExplicit) {
  *isExplicit = __clusterDimIsSpecified();
}

__global__ void __block_size__((32, 1, 1), (2, 1, 1)) countedInClusters(unsigned* threads) {
  atomicAdd(threads, 1);
}

__device__ Barrier& startBarrier() {
  __shared__ uint64_t state;
  auto& barrier = reinterpret_cast<Barrier&>(state);
  if (threadIdx.x == 0) {
    init(&barrier, blockDim.x);
    ptx::fence_proxy_async();
  }
  __syncthreads();
  return barrier;
}

/// Doubles a box of 32 by 4 ints, which the first block fetches for both, and adds it to the box
/// below.
__global__ void __cluster_dims__(2) addBelow(const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(1024) int box[kThreads];
  Barrier& barrier = startBarrier();
  const cg::cluster_group cluster = cg::this_cluster();
  const int32_t from[] = {static_cast<int32_t>(blockIdx.x / 2 * 32), 0};
  const int32_t to[] = {from[0], 4};
  cluster.sync();
  if (cluster.thread_rank() == 0) {
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, box, &map, from,
                              cuda::device::barrier_native_handle(barrier));
    ptx::cp_async_bulk_tensor(
        ptx::space_cluster, ptx::space_global, cluster.map_shared_rank(box, 1), &map, from,
        cluster.map_shared_rank(cuda::device::barrier_native_handle(barrier), 1));
  }
  barrier.wait(cuda::device::barrier_arrive_tx(barrier, 1, threadIdx.x == 0 ? sizeof box : 0));
  box[threadIdx.x] *= 2;
  ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &map, to,
                                     box);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  }
  cluster.sync();
}

__global__ void reverse(const int* in, int* out, size_t bytes) {
  __shared__ alignas(16) int staged[kThreads];
  Barrier& barrier = startBarrier();
  cuda::memcpy_async(cg::this_thread_block(), staged, in, cuda::aligned_size_t<16>(bytes), barrier);
  barrier.arrive_and_wait();
  out[threadIdx.x] = staged[kThreads - 1 - threadIdx.x];
}

__global__ void __cluster_dims__(2) readNeighbour(int* out, int index, bool syncs, bool stays) {
  __shared__ int words[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  const int* first = cluster.map_shared_rank(words, 0);
  cluster.sync();
  words[threadIdx.x] = 1;
  if (syncs) {
    cluster.sync();
  }
  if (cluster.block_rank() == 1) {
    out[threadIdx.x] = first[index];
  }
  if (stays) {
    cluster.sync();
  }
}

/// Frees what it hands out, so that --check finds no leak.
class Memory {
 public:
  ~Memory() {
    for (void* each : all_) {
      cudaFree(each);
    }
  }

  template <typename T = int>
  T* zeros(size_t count) {
    return static_cast<T*>(all_.emplace_back(managed<T>(count)));
  }

 private:
  std::vector<void*> all_;
};

struct Configuration : cudaLaunchConfig_t {
  Configuration(unsigned blocks, unsigned clusterBlocks, size_t sharedBytes = 0)
      : cudaLaunchConfig_t{blocks, kThreads, sharedBytes, nullptr, &cluster, 1} {
    cluster.val.clusterDim = {clusterBlocks, 1, 1};
  }

  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
};

void checkHistograms(Memory& memory) {
  constexpr int kBins = 480;
  constexpr int kCount = kBins * 7;
  int* values = memory.zeros(kCount);
  for (int i = 0; i < kCount; ++i) {
    values[i] = i * 13 % kBins;
  }
  SUCCEED(cudaFuncSetAttribute(histogram, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  for (const int size : {1, 3, 16}) {
    int* bins = memory.zeros(kBins);
    const Configuration launch(2 * size, size, kBins / size * sizeof(int));
    SUCCEED(cudaLaunchKernelEx(&launch, histogram, values, kCount, bins, kBins / size));
    finishKernels();
    for (int bin = 0; bin < kBins; ++bin) {
      EXPECT(bins[bin] == 7);
    }
  }
}

void checkSums(Memory& memory) {
  int* sums = memory.zeros(6);
  sumOfNeighbour<<<6, kThreads>>>(sums);
  finishKernels();
  for (int block = 0; block < 6; ++block) {
    EXPECT(sums[block] == 64 * (block ^ 1));
  }
}

void checkTensors(Memory& memory) {
  PFN_cuTensorMapEncodeTiled_v12000 encode = nullptr;
  SUCCEED(cudaGetDriverEntryPointByVersion(
      "cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, cudaEnableDefault));
  constexpr int kWidth = 72;
  int* matrix = memory.zeros(8 * kWidth);
  for (int i = 0; i < 4 * kWidth; ++i) {
    matrix[i] = i;
  }
  const cuuint64_t sizes[] = {kWidth, 8};
  const cuuint64_t stride = kWidth * sizeof(int);
  const cuuint32_t box[] = {32, 4};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  EXPECT(encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, sizes, &stride, box, steps,
                CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                CU_TENSOR_MAP_L2_PROMOTION_NONE,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  addBelow<<<6, kThreads>>>(map);
  finishKernels();
  for (int i = 0; i < 4 * kWidth; ++i) {
    EXPECT(matrix[i] == i && matrix[4 * kWidth + i] == 4 * i);
  }
}

void checkReversal(Memory& memory) {
  int* in = memory.zeros(kThreads);
  int* out = memory.zeros(kThreads);
  in[3] = 8;
  reverse<<<1, kThreads>>>(in, out, kThreads * sizeof(int));
  finishKernels();
  EXPECT(out[kThreads - 4] == 8);
}

void checkSizes(Memory& memory) {
  auto* word = memory.zeros<unsigned>(1);
  const auto launch = [&](void (*kernel)(unsigned*), unsigned blocks, unsigned size) {
    const Configuration configuration(blocks, size);
    cudaLaunchKernelEx(&configuration, kernel, word);
    const cudaError_t status = cudaGetLastError();
    finishKernels();
    return status;
  };
  EXPECT(launch(ofAnySize, 8, 4) == cudaSuccess && *word == 4);
  EXPECT(launch(ofAnySize, 9, 4) == cudaErrorInvalidClusterSize);
  EXPECT(launch(ofAnySize, 9, 9) == cudaErrorInvalidClusterSize);
  EXPECT(launch(ofAnySize, 9, 0) == cudaErrorInvalidClusterSize);
  EXPECT(launch(ofTwoAtMost, 4, 4) == cudaErrorInvalidClusterSize);
  EXPECT(launch(ofTwoAtMost, 1, 1) == cudaSuccess && *word == 1);
  ofTwoAtMost<<<1, 1>>>(word);
  ofAnySize<<<1, 1>>>(word);
  EXPECT(cudaGetLastError() == cudaErrorInvalidClusterSize);
  finishKernels();
  EXPECT(*word == 0);
  countedInClusters<<<3, 1>>>(word);
  finishKernels();
  EXPECT(*word == 3 * 2 * 32);

  for (const auto attribute :
       {cudaFuncAttributeRequiredClusterWidth, cudaFuncAttributeRequiredClusterHeight,
        cudaFuncAttributeRequiredClusterDepth}) {
    SUCCEED(cudaFuncSetAttribute(ofAnySize, attribute, 2));
    EXPECT(cudaFuncSetAttribute(sumOfNeighbour, attribute, 2) == cudaErrorNotPermitted);
  }
  EXPECT(launch(ofAnySize, 8, 8) == cudaErrorInvalidClusterSize);
  ofAnySize<<<dim3(2, 2, 2), 1>>>(word);
  finishKernels();
  EXPECT(*word == 8);
  cudaFuncAttributes attributes;
  SUCCEED(cudaFuncGetAttributes(&attributes, sumOfNeighbour));
  EXPECT(attributes.clusterDimMustBeSet == 1 && attributes.requiredClusterWidth == 2 &&
         attributes.requiredClusterHeight == 1 && attributes.nonPortableClusterSizeAllowed == 0);
}

void checkGraph(Memory& memory) {
  auto* word = memory.zeros<unsigned>(1);
  void* arguments[] = {static_cast<void*>(&word)};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(ofAnySize), 6, 1, 0, arguments};
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  SUCCEED(cudaGraphCreate(&graph, 0));
  SUCCEED(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  EXPECT(cudaGraphInstantiate(&executable, graph) == cudaErrorInvalidClusterSize);
  EXPECT(cudaGetLastError() == cudaErrorInvalidClusterSize);
  const Configuration three(6, 3);
  SUCCEED(cudaGraphKernelNodeSetAttribute(node, three.cluster.id, &three.cluster.val));
  SUCCEED(cudaGraphKernelNodeSetParams(node, &parameters));
  SUCCEED(cudaGraphInstantiate(&executable, graph));
  SUCCEED(cudaGraphLaunch(executable, nullptr));
  finishKernels();
  EXPECT(*word == 3);
}

void checkOccupancy() {
  const Configuration launch(16, 2);
  int number = 0;
  SUCCEED(cudaOccupancyMaxPotentialClusterSize(&number, histogram, &launch));
  EXPECT(number == 16);
  SUCCEED(cudaOccupancyMaxPotentialClusterSize(&number, reverse, &launch));
  EXPECT(number == 8);
  SUCCEED(cudaOccupancyMaxPotentialClusterSize(&number, ofTwoAtMost, &launch));
  EXPECT(number == 2);
  int blocks = 0;
  int multiprocessors = 0;
  SUCCEED(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, histogram, kThreads, 0));
  SUCCEED(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  SUCCEED(cudaOccupancyMaxActiveClusters(&number, histogram, &launch));
  EXPECT(number == blocks * multiprocessors / 2);
  const Configuration other(16, 4);
  cudaOccupancyMaxActiveClusters(&number, sumOfNeighbour, &other);
  EXPECT(cudaGetLastError() == cudaErrorInvalidClusterSize);
}

void makeMistake(std::string_view name, Memory& memory) {
  constexpr size_t kBytes = kThreads * sizeof(int);
  int* out = memory.zeros(kThreads);
  if (name == "long-copy" || name == "short-copy") {
    reverse<<<1, kThreads>>>(memory.zeros(2 * kThreads), out,
                             name == "long-copy" ? kBytes + 16 : kBytes - 16);
  } else if (name == "short-source") {
    reverse<<<1, kThreads>>>(memory.zeros(kThreads - 4), out, kBytes);
  } else {
    readNeighbour<<<2, kThreads>>>(out, name == "past-neighbour" ? kThreads : 0, name != "race",
                                   name != "gone");
  }
  finishKernels();
}

int main(int count, char** arguments) {
  Memory memory;
  if (count > 1) {
    makeMistake(arguments[1], memory);
    return 0;
  }
  checkHistograms(memory);
  checkSums(memory);
  checkTensors(memory);
  checkReversal(memory);
  checkGraph(memory);
  checkSizes(memory);
  checkOccupancy();
}
