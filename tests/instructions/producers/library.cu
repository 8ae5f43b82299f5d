// The toolkit's own device code: its math library, cooperative groups and cuda::barrier.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>

#include <cuda/barrier>

#define EITHER_SIDE __device__
#include "instructions/producers/math_functions.h"

namespace cg = cooperative_groups;

extern "C" __global__ void mathOfFloats(const float* in, float* out) {
  evaluateMath(in[threadIdx.x], in[threadIdx.x ^ 1], out + threadIdx.x * kMathFunctions);
}

extern "C" __global__ void mathOfDoubles(const double* in, double* out) {
  evaluateMath(in[threadIdx.x], in[threadIdx.x ^ 1], out + threadIdx.x * kMathFunctions);
}

extern "C" __global__ void k(const unsigned* in, uint4* out) {
  __shared__ unsigned staged[128];
  __shared__ uint64_t state;
  auto& barrier = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(state);
  const cg::thread_block block = cg::this_thread_block();
  const unsigned own = threadIdx.x;
  if (own == 0) {
    init(&barrier, blockDim.x);
  }
  cg::memcpy_async(block, staged, in, sizeof staged);
  cg::wait(block);
  // A tile of two warps keeps its scratch space in reserved shared memory.
  uint4 result{cg::reduce(cg::tiled_partition<64>(block), staged[own], cg::plus<unsigned>())};
  if (own % 3 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    result.y = active.size();
    result.z = cg::labeled_partition(active, own % 2).thread_rank();
  }
  staged[own] += 1000;
  barrier.arrive_and_wait();
  result.w = staged[127 - own];
  out[own] = result;
}
