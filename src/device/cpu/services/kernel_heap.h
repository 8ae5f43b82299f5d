#pragma once

#include <cstdint>

#include "device/device.h"

namespace anywarp::cpu {

/// The heap behind malloc in kernels. Thread-safe.
class KernelHeap {
 public:
  /// With a KernelHost::principal(), it is that device's pinned memory.
  explicit KernelHeap(Device* principal) : principal_(principal) {}

  /// Returns 0 if there is no room.
  Address allocate(uint64_t bytes, uint64_t alignment) const;
  /// Throws Error for an address that is not 0 and not allocated.
  void free(Address address) const;

 private:
  Device* principal_;
};

}  // namespace anywarp::cpu
