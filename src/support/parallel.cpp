#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>
#include <vector>

namespace anywarp {

void forEachInParallel(std::span<const uint64_t> weights, uint32_t threads,
                       const ProgressListener& listener, const std::function<void(size_t)>& task) {
  const double total = std::max<uint64_t>(std::reduce(weights.begin(), weights.end()), 1);
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> done = 0;
  std::vector<std::future<void>> workers(std::min<size_t>(threads, weights.size()));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (size_t index = next++; index < weights.size(); index = next++) {
        task(index);
        done += weights[index];
      }
    });
  }
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
      listener(done / total);
    }
    worker.get();
  }
  listener(1);
}

}  // namespace anywarp
