#include "ceilings.h"

#include <omp.h>

#include <algorithm>

#include "workload.h"

namespace bench {
namespace {

#ifdef __AVX512F__
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Floats [[gnu::vector_size(kLanes * sizeof(float))]] = float;

double leastSecondsFor(auto work) {
  double least = HUGE_VAL;
  for (int attempt = 0; attempt < 15; ++attempt) {
    least = std::min(least, secondsFor(work));
  }
  return least;
}

}  // namespace

double peakFloatOperationsPerSecond() {
  constexpr int kChains = 12;  // enough to hide the latency of two units
  constexpr int kSteps = 2'000'000;
  const double seconds = leastSecondsFor([] {
#pragma omp parallel
    {
      std::array<Floats, kChains> chains{};
      for (int step = 0; step < kSteps; ++step) {
#pragma unroll
        for (Floats& chain : chains) {
          chain = __builtin_elementwise_fma(chain, Floats{} + 0.5F, Floats{} + 1.0F);
          asm volatile("" : "+v"(chain));
        }
      }
    }
  });
  return 2.0 * kLanes * kChains * kSteps * omp_get_max_threads() / seconds;
}

/// Counts each byte read and each byte written, of an update in place far larger than the caches.
double peakBytesPerSecond() {
  constexpr int kCount = 64 << 20;
  Workload memory;
  float* values = memory.output<float>(kCount).data();
  const double seconds = leastSecondsFor([=] {
#pragma omp parallel for
    for (int i = 0; i < kCount; ++i) {
      values[i] += 1;
    }
  });
  return 2.0 * kCount * sizeof(float) / seconds;
}

}  // namespace bench
