#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "protocol/services.h"

namespace anywarp::check {

/// Which actions of a cluster's threads must happen before which others, by vector clocks. A thread
/// keeps the clocks of its own warp, and shares the rest with those that it last met.
class ThreadOrder {
 public:
  void reset(uint32_t threads);

  /// Counts the thread's synchronizations, from 1.
  uint32_t timeOf(uint32_t thread) const { return threads_[thread].lanes[thread % kWarpSize]; }
  /// Whether what `other` did at `time` comes before all that `thread` does from now on.
  bool precedes(uint32_t other, uint32_t time, uint32_t thread) const;

  void joinLanes(uint32_t warp, uint32_t lanes);
  /// A warp arrives with all of its lanes, those that have exited too.
  void arrive(uint32_t barrier, uint32_t warp);
  /// `warps` has a bit for each, from `firstWarp` on.
  void leave(uint32_t barrier, uint32_t firstWarp, uint32_t warps);

  /// For a barrier that warps leave one by one, some time after it completes.
  void complete(uint32_t barrier);
  void leaveCompleted(uint32_t warp);

  /// Through atomic accesses to an address.
  void release(uint32_t thread, uint64_t address);
  void acquire(uint32_t thread, uint64_t address);

 private:
  using Clocks = std::vector<uint32_t>;
  using SharedClocks = std::shared_ptr<const Clocks>;

  struct Thread {
    SharedClocks block;
    std::array<uint32_t, kWarpSize> lanes{};
    SharedClocks lastAcquired;
  };

  struct Gathering {
    Clocks clocks;
    SharedClocks lastAdded;
  };

  void contribute(uint32_t thread, Gathering& gathering);

  std::vector<Thread> threads_;
  std::unordered_map<uint32_t, Gathering> barriers_;
  std::unordered_map<uint64_t, SharedClocks> released_;
  SharedClocks completed_;
};

}  // namespace anywarp::check
