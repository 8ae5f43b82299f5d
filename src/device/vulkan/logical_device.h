#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "device/gpu/hardware.h"
#include "device/vulkan/physical_device.h"

namespace anywarp::vulkan {

/// A timeline semaphore, and the value that the last submission will give it.
struct Timeline {
  VkSemaphore semaphore = nullptr;
  uint64_t value = 0;
};

/// An open device, with its queues. It is never closed. Thread-safe.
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

  VkCommandPool createCommandPool(gpu::Engine engine) const;
  VkCommandBuffer allocateCommands(VkCommandPool pool) const;
  Timeline createTimeline() const;

  /// The commands advance the timeline when they end.
  void submit(gpu::Engine engine, VkCommandBuffer commands, Timeline& timeline);
  void wait(const Timeline& timeline) const;
  /// Throws if the driver has reset the device, which some tell only to a submission.
  void checkHealth();
  /// Waits until it is done.
  void bindSparse(VkBuffer buffer, const VkSparseMemoryBind& bind);

  /// Counts memory of this type as allocated, or with a negative size as freed.
  void account(uint32_t memoryType, int64_t bytes) const;
  /// As Hardware's.
  uint64_t freeBytes() const;

 private:
  struct LockedQueue {
    VkQueue handle = nullptr;
    std::mutex mutex;
  };

  QueuePlace placeOf(gpu::Engine engine) const;
  void enqueue(QueuePlace place, const VkSubmitInfo& submission);

  const Loader& vk_ = loader();
  PhysicalDevice physical_;
  bool statistics_;
  VkDevice handle_;
  VkPipelineLayout layout_ = nullptr;
  std::map<QueuePlace, LockedQueue> queues_;
  // These two are made at their first use, as a driver with no card can only compile.
  std::once_flag recordingNothing_;
  VkCommandBuffer nothing_ = nullptr;
  std::mutex binding_;
  Timeline bindings_;
  mutable std::atomic<uint64_t> allocatedBytes_;  // of the device's heap
};

}  // namespace anywarp::vulkan
