#include "device/gpu/free_ranges.h"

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

Address FreeRanges::take(uint64_t bytes) {
  const auto best = bySize_.lower_bound({bytes, 0});
  if (best == bySize_.end()) {
    return 0;
  }
  const auto [size, begin] = *best;
  takeExactly(begin, size);
  if (size > bytes) {
    add(begin + bytes, size - bytes);
  }
  return begin;
}

bool FreeRanges::takeExactly(Address begin, uint64_t bytes) {
  return bySize_.erase({bytes, begin}) != 0 && byAddress_.erase(begin) != 0;
}

}  // namespace anywarp::gpu
