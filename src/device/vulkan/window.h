// A pointer to device memory is its buffer device address, so kernels use it as it is. Pinned and
// managed memory must have one address on both sides, which Vulkan does not offer. So it lies in a
// *window* of the host's addresses, and kernels translate pointers into it by a table.
#pragma once

#include <cstdint>

#include "device/gpu/free_ranges.h"
#include "device/gpu/hardware.h"
#include "device/vulkan/buffer.h"

namespace anywarp::vulkan {

class Window {
 public:
  /// The table has an entry for each.
  static constexpr uint64_t kGranuleBytes = uint64_t{1} << gpu::kGranuleBits;

  explicit Window(const LogicalDevice& device);

  /// As Hardware::allocateChunk(), for Heap::Host.
  gpu::Chunk allocateChunk(uint64_t bytes);

  Address start() const { return start_; }
  /// The table's address on the device.
  Address translations() const { return translations_.address(); }
  /// Whether adding an offset to the value could give an address in the window.
  bool isNear(uint64_t value) const;

 private:
  const LogicalDevice& device_;
  Buffer translations_;
  Address start_;
  gpu::FreeRanges unmapped_;
};

}  // namespace anywarp::vulkan
