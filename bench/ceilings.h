// The most that this machine does, on all of its cores.
#pragma once

#include <chrono>

namespace bench {

double secondsFor(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double peakFloatOperationsPerSecond();
double peakBytesPerSecond();

}  // namespace bench
