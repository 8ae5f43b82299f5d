#pragma once

#include "device/driver.h"
#include "device/vulkan/loader.h"
#include "device/vulkan/queue_plan.h"
#include "protocol/vulkan/abi.h"

namespace anywarp::vulkan {

/// Adapter::facts.
struct Facts {
  uint32_t sharedBytes = 0;
  bool importsHostMemory = false;
  bool placesMappings = false;  // its own memory can be mapped at an address of our choice
  Traits traits;

  void fields(auto& visit) { visit(sharedBytes, importsHostMemory, placesMappings, traits); }
};

/// A physical device, and what of it anywarp uses.
struct PhysicalDevice {
  /// By its place in the loader's list.
  explicit PhysicalDevice(uint32_t number);

  /// A logical device with the plan's queues. With `statistics`, its pipelines can tell of their
  /// code.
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
  QueuePlan queues;
  uint32_t deviceHeap = 0;
  bool tellsBudget = false;
  bool hasSparseBuffers = false;  // which may be partly bound, and share memory
  uint64_t largestSparseBuffer = 0;
  bool exportsFiles = false;   // it has the extension, which may still not serve our buffers
  std::string memoryIdentity;  // what an importer must have too
};

}  // namespace anywarp::vulkan
