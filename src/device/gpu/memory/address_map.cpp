#include "device/gpu/memory/address_map.h"

#include <mutex>

namespace anywarp::gpu {

void AddressMap::add(std::span<const Segment> segments) {
  for (const Segment& segment : segments) {
    replace(segment);
  }
}

void AddressMap::remove(Address start, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  segments_.erase(segments_.lower_bound(start), segments_.lower_bound(start + bytes));
}

void AddressMap::replace(const Segment& segment) {
  const std::scoped_lock lock(mutex_);
  segments_[segment.start] = segment;
}

Segment AddressMap::around(Address address) const {
  const std::shared_lock lock(mutex_);
  const auto next = segments_.upper_bound(address);
  if (next != segments_.begin()) {
    if (const Segment& last = std::prev(next)->second; address - last.start < last.bytes) {
      return last;
    }
  }
  const Address end = next != segments_.end() ? next->first : UINT64_MAX;
  return {.start = address, .bytes = end - address, .onHost = true};
}

Segment AddressMap::from(Address address) const {
  const Segment whole = around(address);
  const uint64_t skipped = address - whole.start;
  return {address, whole.bytes - skipped, whole.buffer, whole.offset + skipped, whole.onHost};
}

}  // namespace anywarp::gpu
