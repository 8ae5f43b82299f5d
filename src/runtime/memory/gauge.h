#pragma once

#include <atomic>
#include <cstdint>

namespace anywarp {

/// A count of bytes, and the most that it has been.
class Gauge {
 public:
  void add(uint64_t bytes) {
    const uint64_t now = current_ += bytes;
    uint64_t seen = high_;
    while (seen < now && !high_.compare_exchange_weak(seen, now)) {
    }
  }
  void subtract(uint64_t bytes) { current_ -= bytes; }
  void resetHigh() { high_ = current_.load(); }

  uint64_t current() const { return current_; }
  uint64_t high() const { return high_; }

 private:
  std::atomic<uint64_t> current_ = 0;
  std::atomic<uint64_t> high_ = 0;
};

}  // namespace anywarp
