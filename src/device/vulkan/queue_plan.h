#pragma once

#include <optional>
#include <vector>

#include "device/vulkan/loader.h"

namespace anywarp::vulkan {

struct QueuePlace {
  uint32_t family = 0;
  uint32_t index = 0;

  auto operator<=>(const QueuePlace&) const = default;
};

/// Which of a device's queues do what. One may have several jobs.
struct QueuePlan {
  QueuePlace compute;
  std::optional<QueuePlace> copy;  // another than that
  std::optional<QueuePlace> sparse;
  uint32_t timestampBits = 0;  // on the compute queue

  /// For VkDeviceCreateInfo.
  std::vector<VkDeviceQueueCreateInfo> requests() const;
  /// Those that use buffers. Each is listed once.
  std::vector<uint32_t> families() const;
};

/// Nothing if it has no compute queue.
std::optional<QueuePlan> planQueues(VkPhysicalDevice physical);

}  // namespace anywarp::vulkan
