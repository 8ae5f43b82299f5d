#pragma once

#include <atomic>
#include <map>
#include <shared_mutex>
#include <span>

#include "device/gpu/hardware.h"

namespace anywarp::gpu {

/// Where the device's copy commands find the program's addresses. Thread-safe.
class AddressMap {
 public:
  void add(std::span<const Segment> segments);
  /// Of the segments that start in that range.
  void remove(Address start, uint64_t bytes);
  /// Replaces the one with the same start, with no moment between.
  void replace(const Segment& segment);

  /// The segment that holds the address. Pageable memory is one with no buffer, up to the next.
  Segment around(Address address) const;
  /// The part of that from the address on.
  Segment from(Address address) const;

  /// From now on, other processes may write to some of the memory.
  void noteSharing() { shared_ = true; }
  bool isShared() const { return shared_; }

 private:
  std::atomic<bool> shared_;
  mutable std::shared_mutex mutex_;
  std::map<Address, Segment> segments_;
};

}  // namespace anywarp::gpu
