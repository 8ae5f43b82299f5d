#pragma once

#include <cstddef>
#include <span>

#include "device/gpu/hardware.h"
#include "device/vulkan/logical_device.h"

namespace anywarp::vulkan {

enum class Placement {
  Device,  // fast for kernels
  Host,    // mapped, and fast for the host to read
  Both,    // mapped, and fast for kernels if that can be had
};

/// A buffer with memory of its own. Its address on the device is one that the host does not use.
class Buffer : public gpu::Buffer {
 public:
  Buffer(const LogicalDevice& device, uint64_t bytes, Placement placement);
  /// Lends the host's memory to the device.
  Buffer(const LogicalDevice& device, std::span<std::byte> memory);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() override;

  VkBuffer handle() const { return parts_.buffer; }
  Address address() const override { return parts_.address; }
  uint64_t size() const override { return bytes_; }
  std::byte* mapped() const override { return mapped_; }

 private:
  struct Parts {
    VkBuffer buffer = nullptr;
    VkDeviceMemory memory = nullptr;
    uint64_t address = 0;
  };

  void create(Placement placement, void* imported);
  void allocate(Parts& parts, Placement placement, void* imported) const;
  bool reserveOnHost(uint64_t address);
  void destroy(const Parts& parts) const;

  const LogicalDevice& device_;
  uint64_t bytes_;
  Parts parts_;
  std::byte* mapped_ = nullptr;
  void* reservation_ = nullptr;
};

}  // namespace anywarp::vulkan
