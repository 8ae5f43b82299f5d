#pragma once

#include "device/vulkan/description.h"
#include "device/vulkan/loader.h"

namespace anywarp::vulkan {

/// A physical device, and what of it anywarp uses.
struct Adapter {
  explicit Adapter(VkPhysicalDevice physical);

  /// A logical device with one queue. With `statistics`, its pipelines can tell of their code.
  VkDevice open(bool statistics) const;

  VkPhysicalDevice handle;
  Description description;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  uint64_t largestAllocation = 0;
  uint32_t mostSubgroups = 0;     // in a workgroup whose pipeline asks for a size
  bool choosesSubgroups = false;  // a pipeline must ask for a size
  uint32_t computeUnits = 0;      // 0: not known
  uint32_t queueFamily = 0;
  bool hasTimestamps = false;
};

}  // namespace anywarp::vulkan
