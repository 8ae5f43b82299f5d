#pragma once

#include <atomic>
#include <mutex>

#include "device/cpu/memory/arena.h"

namespace anywarp::cpu {

/// How much device memory is free, given that it is also the host's. Allocated memory counts as
/// used before it is touched, and so does whatever this program and others use on the host.
/// Thread-safe.
class MemoryBudget {
 public:
  /// The arenas have the same capacity, and share it.
  MemoryBudget(Arena& device, Arena& hostVisible) : device_(device), hostVisible_(hostVisible) {}

  /// Asks the system.
  uint64_t freeBytes();
  /// Asks the system only if the answer may have changed.
  bool hasRoomFor(uint64_t bytes);

  /// For device memory that lies outside the arenas, in shared mappings. Returns false if there is
  /// no room.
  [[nodiscard]] bool charge(uint64_t bytes);
  void refund(uint64_t bytes) { chargedBytes_ -= bytes; }

  /// Held across fork(), before the arenas' own.
  std::mutex& mutex() { return mutex_; }

 private:
  uint64_t usedBytes() const;
  uint64_t leftAfter(uint64_t used) const;
  void measurePages();
  void measure();

  Arena& device_;
  Arena& hostVisible_;
  std::atomic<uint64_t> chargedBytes_ = 0;

  std::mutex mutex_;
  uint64_t ceiling_ = 0;   // the most that can be in use, when last measured
  int64_t pageBytes_ = 0;  // the same, but for the capacity and `ulimit -v`
  int64_t hostBytes_ = 0;  // what the program had on the host when that was set
  uint64_t usedWhenMeasured_ = 0;
  uint64_t measuredAt_ = 0;
};

}  // namespace anywarp::cpu
