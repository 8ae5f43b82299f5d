#include "device/gpu/memory/free_ranges.h"

#include "support/sizes.h"

namespace anywarp::gpu {

void FreeRanges::add(Address begin, uint64_t bytes) {
  if (const auto next = byAddress_.find(begin + bytes); next != byAddress_.end()) {
    bytes += next->second;
    takeExactly(next->first, next->second);
  }
  if (auto previous = byAddress_.lower_bound(begin); previous != byAddress_.begin()) {
    if (const auto [start, size] = *--previous; start + size == begin) {
      takeExactly(start, size);
      begin = start;
      bytes += size;
    }
  }
  byAddress_[begin] = bytes;
  bySize_.emplace(bytes, begin);
}

Address FreeRanges::take(uint64_t bytes, uint64_t alignment) {
  // The best fit may lack the alignment. One with room for any padding cannot.
  for (const uint64_t least : {bytes, bytes + alignment - 1}) {
    const auto best = bySize_.lower_bound({least, 0});
    if (best == bySize_.end()) {
      return 0;
    }
    const auto [size, begin] = *best;
    const uint64_t padding = roundUp(begin, alignment) - begin;
    if (padding + bytes > size) {
      continue;
    }
    takeExactly(begin, size);
    if (padding != 0) {
      add(begin, padding);
    }
    if (size > padding + bytes) {
      add(begin + padding + bytes, size - padding - bytes);
    }
    return begin + padding;
  }
  return 0;
}

bool FreeRanges::takeExactly(Address begin, uint64_t bytes) {
  return bySize_.erase({bytes, begin}) != 0 && byAddress_.erase(begin) != 0;
}

}  // namespace anywarp::gpu
