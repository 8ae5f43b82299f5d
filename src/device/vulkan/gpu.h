#pragma once

#include <mutex>
#include <span>

#include "device/vulkan/adapter.h"

namespace anywarp::vulkan {

/// An open device, with its one queue. It is never closed. Thread-safe.
class Gpu {
 public:
  Gpu(Adapter adapter, bool statistics);

  const Adapter& adapter() const { return adapter_; }
  const Traits& traits() const { return adapter_.description.traits; }
  bool keepsStatistics() const { return statistics_; }
  const Loader& vk() const { return vk_; }
  VkDevice device() const { return device_; }
  /// Kernels take push constants, and nothing else.
  VkPipelineLayout layout() const { return layout_; }

  /// Runs the commands, which set the timeline to `value`, and waits for them.
  void run(VkCommandBuffer commands, VkSemaphore timeline, uint64_t value);

 private:
  const Loader& vk_ = loader();
  Adapter adapter_;
  bool statistics_;
  VkDevice device_;
  VkQueue queue_ = nullptr;
  VkPipelineLayout layout_ = nullptr;
  std::mutex submitting_;
};

enum class Placement {
  Device,  // fast for kernels
  Host,    // mapped, and fast for the host to read
  Both,    // mapped, and fast for kernels if that can be had
};

/// A buffer with memory of its own. Its address on the device is one that the host does not use.
class Buffer {
 public:
  Buffer(const Gpu& gpu, uint64_t bytes, Placement placement);
  /// Lends the host's memory to the device.
  Buffer(const Gpu& gpu, std::span<std::byte> memory);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  VkBuffer handle() const { return parts_.buffer; }
  uint64_t address() const { return parts_.address; }
  uint64_t size() const { return bytes_; }
  std::byte* mapped() const { return mapped_; }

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

  const Gpu& gpu_;
  uint64_t bytes_;
  Parts parts_;
  std::byte* mapped_ = nullptr;
  void* reservation_ = nullptr;
};

}  // namespace anywarp::vulkan
