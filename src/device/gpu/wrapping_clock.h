#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

namespace anywarp::gpu {

/// A device's counter of few bits, which starts again every so often: Intel's does hourly. The
/// host's clock tells how many times it has. Thread-safe.
class WrappingClock {
 public:
  WrappingClock(uint32_t bits, double tickNanoseconds)
      : bits_(bits), tickNanoseconds_(tickNanoseconds) {}

  /// `hostNanoseconds` is when the ticks were read, give or take half a period.
  uint64_t nanosecondsAt(uint64_t ticks, uint64_t hostNanoseconds);

 private:
  struct Reading {
    uint64_t ticks;  // unwrapped
    uint64_t hostNanoseconds;
  };

  uint32_t bits_;
  long double tickNanoseconds_;
  std::mutex mutex_;
  std::optional<Reading> last_;
};

}  // namespace anywarp::gpu
