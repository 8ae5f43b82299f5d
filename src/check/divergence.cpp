#include "check/divergence.h"

#include "protocol/services.h"

namespace anywarp::check {

std::optional<Divergence> findDivergence(std::span<const Progress> threads, uint32_t warps) {
  const auto waits = [&](uint32_t thread) {
    const Progress& it = threads[thread];
    return !it.exited && (warps >> thread / kWarpSize & 1) != 0 && it.latest != nullptr &&
           it.latest->kind == CheckKind::Barrier;
  };
  uint32_t first = 0;
  while (first < threads.size() && !waits(first)) {
    ++first;
  }
  for (uint32_t other = 0; first < threads.size() && other < threads.size(); ++other) {
    const CheckSite& barrier = *threads[first].latest;
    const auto& [latest, step, exited] = threads[other];
    const bool elsewhere =
        waits(other) && latest != &barrier && latest->wholeBlock && barrier.wholeBlock;
    if (elsewhere || (exited && step != nullptr && (step->barriers & barrier.barriers) != 0)) {
      return Divergence{first, other};
    }
  }
  return std::nullopt;
}

}  // namespace anywarp::check
