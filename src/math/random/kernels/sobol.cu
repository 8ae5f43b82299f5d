// A row of blocks for each dimension. A point is the sum of the directions that its Gray code
// names.
#include "math/kernels/elements.cuh"
#include "math/random/kernels/parameters.h"
#include "math/random/portable/sobol.h"

namespace anywarp::math {
namespace {

ANYWARP_LANES void startSobol(const StartSobolParameters& given) {
  auto& place = storedAt<SobolPlace>(given.place, 0);
  const uint64_t present = place.sequence < given.sequence ? given.first : place.following;
  place = {max(place.sequence, given.sequence), present, present + given.points};
}

/// A thread's points lie a power of two apart, so two directions lead from each to the next.
template <typename T>
ANYWARP_LANES void drawSobol(const SobolParameters<T>& given) {
  const auto& [state, output, ways, points, reals] = given.draw;
  const auto& dimension = storedAt<SobolDimension>(given.dimensions, blockIdx.y);
  const uint64_t position = storedAt<SobolPlace>(state, 0).present;
  const int64_t first = int64_t{blockIdx.x} * blockDim.x * given.kPointsInThread;
  const int64_t end = min(points, first + blockDim.x * given.kPointsInThread);
  uint64_t bits = dimension.shift;
  uint64_t code = 0;
#pragma unroll 1
  for (int64_t point = first + threadIdx.x; point < end; point += blockDim.x) {
    const uint64_t index = (position + point) & (given.wide ? UINT64_MAX : UINT32_MAX);
    const uint64_t next = index ^ (index >> 1);
#pragma unroll 1
    for (uint64_t changed = code ^ next; changed != 0; changed &= changed - 1) {
      bits ^= dimension.directions[__ffsll(changed) - 1];
    }
    code = next;
    const int64_t at = blockIdx.y * points + point;
    if (reals.shape != DistributionShape::Bits) {
      storedAt<T>(output, at) = realOfCoordinate(reals, bits, given.wide);
    } else if (given.storesWideBits) {
      storedAt<uint64_t>(output, at) = bits;
    } else {
      storedAt<uint32_t>(output, at) = bits >> 32;
    }
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_startSobol_i, StartSobolParameters, 1, startSobol)
ANYWARP_KERNEL(anywarp_drawSobol_s, SobolParameters<float>, kBlockThreads, drawSobol)
ANYWARP_KERNEL(anywarp_drawSobol_d, SobolParameters<double>, kBlockThreads, drawSobol)

}  // namespace anywarp::math
