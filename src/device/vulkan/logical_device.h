#pragma once

#include <mutex>

#include "device/vulkan/physical_device.h"

namespace anywarp::vulkan {

/// An open device, with its one queue. It is never closed. Thread-safe.
class LogicalDevice {
 public:
  LogicalDevice(PhysicalDevice physical, bool statistics);

  const PhysicalDevice& physical() const { return physical_; }
  const Traits& traits() const { return physical_.facts.traits; }
  bool keepsStatistics() const { return statistics_; }
  const Loader& vk() const { return vk_; }
  VkDevice handle() const { return handle_; }
  /// Kernels take push constants, and nothing else.
  VkPipelineLayout layout() const { return layout_; }

  /// Runs the commands, which set the timeline to `value`, and waits for them.
  void run(VkCommandBuffer commands, VkSemaphore timeline, uint64_t value);

 private:
  const Loader& vk_ = loader();
  PhysicalDevice physical_;
  bool statistics_;
  VkDevice handle_;
  VkQueue queue_ = nullptr;
  VkPipelineLayout layout_ = nullptr;
  std::mutex submitting_;
};

}  // namespace anywarp::vulkan
