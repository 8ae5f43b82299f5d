#pragma once

#include <memory>

#include "device/vulkan/memory/address_space.h"

namespace anywarp::vulkan {

/// What memory is made of.
struct MemorySystem {
  LogicalDevice& device;
  AddressSpace& addresses;
  /// See canJoinBuffers(). If not, only the window's table joins them: see Traits::scattersMemory.
  bool joinsBuffers;
};

/// As Hardware::reserve().
std::unique_ptr<gpu::AddressRange> reserveRange(const MemorySystem& system, uint64_t bytes,
                                                uint64_t alignment);

}  // namespace anywarp::vulkan
