#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace anywarp::host {

struct Items {
  uint64_t begin = 0;
  uint64_t end = 0;

  explicit operator bool() const { return begin < end; }
};

/// Hands each of a job's items to one thread.
///
/// Many threads would queue for one counter, so items that may run in any order are cut into
/// shards. A thread starts in the same part of every job, and so finds the memory that it wrote
/// last time in its own cache, and on its own socket. It goes on to the others when that is empty.
class ItemClaims {
 public:
  /// For up to `threads` threads. Unless `anyOrder`, items go out in increasing order.
  ItemClaims(uint64_t items, uint32_t threads, bool anyOrder);

  bool exhausted() const { return emptyShards_.load(std::memory_order_relaxed) == shardCount_; }

  /// One item, so that none waits behind another in a thread's hands. `seat` is the thread's
  /// number.
  Items claimOne(uint32_t seat) { return claim(seat, /*takesRuns=*/false); }
  /// A run that shrinks as the job nears its end, so that all threads finish together.
  Items claimRun(uint32_t seat) { return claim(seat, /*takesRuns=*/true); }

 private:
  struct Shard {
    std::atomic<uint64_t> next;
    uint64_t end = 0;
  };
  struct alignas(128) LoneShard : Shard {};  // processors fetch lines in pairs

  Shard& shard(uint32_t index) { return shards_ ? shards_[index] : only_; }
  Items claim(uint32_t seat, bool takesRuns);

  uint32_t threads_;
  uint32_t shardCount_;
  std::atomic<uint32_t> emptyShards_;
  Shard only_;
  std::unique_ptr<LoneShard[]> shards_;  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace anywarp::host
