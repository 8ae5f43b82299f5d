#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "device/command.h"

namespace anywarp::gpu {

/// Unused ranges of addresses. Neighbours are merged.
class FreeRanges {
 public:
  void add(Address begin, uint64_t bytes);
  /// The best fit, or 0.
  Address take(uint64_t bytes, uint64_t alignment = 1);
  /// Takes this range, if exactly it is free.
  bool takeExactly(Address begin, uint64_t bytes);

 private:
  std::map<Address, uint64_t> byAddress_;
  std::set<std::pair<uint64_t, Address>> bySize_;
};

}  // namespace anywarp::gpu
