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

/// The most that a Buffer with memory can have, in whole granules.
uint64_t largestBufferOf(const PhysicalDevice& physical);

/// Why no buffer's memory can pass to another process, or none that is bound to a sparse buffer.
/// Empty if it can.
std::string obstacleToSharing(const PhysicalDevice& physical, bool sparse);

class Buffer : public gpu::Buffer {
 public:
  /// The host's own memory, lent to the device.
  struct Lent : std::span<std::byte> {};
  /// Reserved addresses of the host's, at which the driver is to map its memory.
  struct Placed : std::span<std::byte> {};
  /// It has no memory of its own.
  struct Sparse {
    uint64_t bytes;
  };

  /// On the device, and for other processes too. With a file, it is the memory that one exported.
  struct Shared {
    uint64_t bytes;
    File file;
  };

  Buffer(const LogicalDevice& device, uint64_t bytes, Placement placement);
  Buffer(const LogicalDevice& device, Shared memory);
  Buffer(const LogicalDevice& device, Lent memory);
  Buffer(const LogicalDevice& device, Placed addresses);
  Buffer(const LogicalDevice& device, Sparse sparse);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() override;

  VkBuffer handle() const { return buffer_; }
  VkDeviceMemory memory() const { return memory_; }
  Address address() const override { return address_; }
  uint64_t size() const override { return bytes_; }
  std::byte* mapped() const override { return mapped_; }
  File exportFile() const override;

 private:
  /// The others delegate to this, so that the destructor undoes a step that fails.
  Buffer(const LogicalDevice& device, uint64_t bytes, VkBufferCreateFlags flags, const void* next);

  VkMemoryRequirements requirements() const;
  /// `external` is the structure that exports or imports the memory, or null.
  void allocate(const VkMemoryRequirements& needs, Placement placement, const void* external);
  void bindMemory();
  /// Also counts it against what is free.
  void bindOwnMemory();
  void findAddress();

  const LogicalDevice& device_;
  uint64_t bytes_;
  VkBuffer buffer_ = nullptr;
  VkDeviceMemory memory_ = nullptr;
  uint32_t memoryType_ = 0;
  Address address_ = 0;
  std::byte* mapped_ = nullptr;
  bool placed_ = false;
  int64_t accountedBytes_ = 0;
};

}  // namespace anywarp::vulkan
