// A thread for each subsequence. A draw is two launches, and the first says where the second
// stands.
#include "math/kernels/elements.cuh"
#include "math/random/kernels/parameters.h"

namespace anywarp::math {
namespace {

/// Only the device knows whether it must seed: an earlier draw may be in a graph that has not run.
template <typename Source>
ANYWARP_LANES void startDraw(const StartDrawParameters<Source>& given) {
  auto& group = storedAt<EngineGroup<Source>>(given.groups, blockIdx.x);
  const bool seeds = group.sequence < given.sequence;
  if (seeds) {
    Source& engine = group.engines[threadIdx.x];
    given.seeds.start(engine, threadInGrid());
    if (threadInGrid() < given.first.next) {
      engine();
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    const TurnPlace place = seeds ? given.first : group.following;
    group.sequence = max(group.sequence, given.sequence);
    group.present = place;
    group.following = place.after(given.count, given.turnSize, given.ways);
  }
}

template <typename Source, typename T, typename Turn>
ANYWARP_LANES void takeTurns(const DrawParameters<T>& given, const Turn& turn) {
  using Numbers = decltype(turn(storedAt<Source>(given.state, 0)));
  constexpr int kSize = std::tuple_size_v<Numbers>;
  constexpr bool kFitsRegisters = !std::is_same_v<Source, Twister>;
  auto& group = storedAt<EngineGroup<Source>>(given.state, blockIdx.x);
  const auto [next, taken] = group.present;
  int64_t first =
      (threadInGrid() - next + (threadInGrid() < next ? given.ways : 0)) * kSize - taken;
  if (first >= given.count) {
    return;
  }
  Source& stored = group.engines[threadIdx.x];
  std::conditional_t<kFitsRegisters, Source, Source&> engine = stored;
#pragma unroll 1
  for (; first < given.count; first += given.ways * kSize) {
    const bool isCutShort = first + kSize > given.count;
    if (kSize > 1 && isCutShort) {
      stored = engine;
    }
    const Numbers numbers = turn(engine);
#pragma unroll
    for (int own = 0; own < kSize; ++own) {
      if (first + own >= 0 && first + own < given.count) {
        storedAt<typename Numbers::value_type>(given.output, first + own) = numbers[own];
      }
    }
    if (isCutShort) {
      return;
    }
  }
  if constexpr (kFitsRegisters) {
    stored = engine;
  }
}

template <typename Source, typename T>
ANYWARP_LANES void draw(const DrawParameters<T>& given) {
  if (std::is_same_v<T, float> && given.reals.shape == DistributionShape::Bits) {
    takeTurns<Source>(given, [](Source& engine) { return wordsOf(engine); });
  } else if (given.reals.shape == DistributionShape::Uniform) {
    takeTurns<Source>(given, [](Source& engine) { return uniformsOf(engine, T{}); });
  } else {
    takeTurns<Source>(given, [&](Source& engine) { return normalsOf(engine, given.reals); });
  }
}

}  // namespace

#define ANYWARP_ENGINE_KERNELS(Source)                                                           \
  ANYWARP_KERNEL(anywarp_start##Source##_i, StartDrawParameters<Source>, kEnginesInBlock,        \
                 startDraw)                                                                      \
  ANYWARP_KERNEL(anywarp_draw##Source##_s, DrawParameters<float>, kEnginesInBlock, draw<Source>) \
  ANYWARP_KERNEL(anywarp_draw##Source##_d, DrawParameters<double>, kEnginesInBlock, draw<Source>)

ANYWARP_ENGINE_KERNELS(Xorwow)
ANYWARP_ENGINE_KERNELS(Mrg32k3a)
ANYWARP_ENGINE_KERNELS(Philox)
ANYWARP_ENGINE_KERNELS(Twister)

}  // namespace anywarp::math
