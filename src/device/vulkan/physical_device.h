#pragma once

#include "device/driver.h"
#include "device/vulkan/loader.h"
#include "protocol/vulkan/abi.h"

namespace anywarp::vulkan {

/// Adapter::facts.
struct Facts {
  uint32_t sharedBytes = 0;
  bool importsHostMemory = false;
  Traits traits;

  void fields(auto& visit) { visit(sharedBytes, importsHostMemory, traits); }
};

/// A physical device, and what of it anywarp uses.
struct PhysicalDevice {
  /// By its place in the loader's list.
  explicit PhysicalDevice(uint32_t number);

  /// A logical device with one queue. With `statistics`, its pipelines can tell of their code.
  VkDevice open(bool statistics) const;

  VkPhysicalDevice handle;
  Adapter adapter;  // but for its facts, which are the next member
  Facts facts;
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
