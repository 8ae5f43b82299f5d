#include "device/host/item_claims.h"

#include <algorithm>

namespace anywarp::host {
namespace {

/// A thread that has emptied its own looks at all the others.
constexpr uint32_t kMostShards = 32;
constexpr uint64_t kRunsPerThread = 4;

}  // namespace

ItemClaims::ItemClaims(uint64_t items, uint32_t threads, bool anyOrder)
    : threads_(threads),
      shardCount_(anyOrder ? std::clamp<uint64_t>(items, 1, std::min(threads, kMostShards)) : 1),
      emptyShards_(items == 0 ? 1 : 0),
      only_{0, items} {
  if (shardCount_ > 1) {
    shards_ = std::make_unique<LoneShard[]>(shardCount_);  // NOLINT(modernize-avoid-c-arrays)
    const auto startOf = [&](uint64_t index) {
      return index * (items / shardCount_) + std::min(index, items % shardCount_);
    };
    for (uint32_t index = 0; index < shardCount_; ++index) {
      shards_[index].next = startOf(index);
      shards_[index].end = startOf(index + 1);
    }
  }
}

Items ItemClaims::claim(uint32_t seat, bool takesRuns) {
  const uint32_t sharers = threads_ / shardCount_;
  for (uint32_t step = 0; step < shardCount_ && !exhausted(); ++step) {
    Shard& own = shard((seat / sharers + step) % shardCount_);
    const uint64_t left = own.end - std::min(own.end, own.next.load(std::memory_order_relaxed));
    if (left == 0) {
      continue;
    }
    const uint64_t run = threads_ == 1 ? left : left / (kRunsPerThread * sharers);
    const uint64_t count = takesRuns ? std::max<uint64_t>(run, 1) : 1;
    const uint64_t begin = own.next.fetch_add(count, std::memory_order_relaxed);
    if (begin >= own.end) {
      continue;
    }
    if (begin + count >= own.end) {
      emptyShards_.fetch_add(1, std::memory_order_relaxed);
    }
    return {begin, std::min(begin + count, own.end)};
  }
  return {};
}

}  // namespace anywarp::host
