// The Vulkan loader is opened at run time, and only when a Vulkan device is wanted.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <vector>

namespace anywarp::vulkan {

#define ANYWARP_VULKAN_FUNCTIONS(EACH)                    \
  EACH(vkAllocateCommandBuffers)                          \
  EACH(vkAllocateMemory)                                  \
  EACH(vkBeginCommandBuffer)                              \
  EACH(vkBindBufferMemory)                                \
  EACH(vkCmdBindPipeline)                                 \
  EACH(vkCmdCopyBuffer)                                   \
  EACH(vkCmdDispatchBase)                                 \
  EACH(vkCmdFillBuffer)                                   \
  EACH(vkCmdPipelineBarrier)                              \
  EACH(vkCmdPushConstants)                                \
  EACH(vkCmdResetQueryPool)                               \
  EACH(vkCmdWriteTimestamp)                               \
  EACH(vkCreateBuffer)                                    \
  EACH(vkCreateCommandPool)                               \
  EACH(vkCreateComputePipelines)                          \
  EACH(vkCreateDevice)                                    \
  EACH(vkCreatePipelineCache)                             \
  EACH(vkCreatePipelineLayout)                            \
  EACH(vkCreateQueryPool)                                 \
  EACH(vkCreateSemaphore)                                 \
  EACH(vkCreateShaderModule)                              \
  EACH(vkDestroyBuffer)                                   \
  EACH(vkDestroyPipeline)                                 \
  EACH(vkDestroyPipelineCache)                            \
  EACH(vkDestroyShaderModule)                             \
  EACH(vkEndCommandBuffer)                                \
  EACH(vkEnumerateDeviceExtensionProperties)              \
  EACH(vkEnumeratePhysicalDevices)                        \
  EACH(vkFreeMemory)                                      \
  EACH(vkGetBufferDeviceAddress)                          \
  EACH(vkGetBufferMemoryRequirements)                     \
  EACH(vkGetDeviceQueue)                                  \
  EACH(vkGetMemoryFdKHR)                                  \
  EACH(vkGetMemoryHostPointerPropertiesEXT)               \
  EACH(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR) \
  EACH(vkGetPhysicalDeviceExternalBufferProperties)       \
  EACH(vkGetPhysicalDeviceFeatures2)                      \
  EACH(vkGetPhysicalDeviceMemoryProperties)               \
  EACH(vkGetPhysicalDeviceMemoryProperties2)              \
  EACH(vkGetPhysicalDeviceProperties)                     \
  EACH(vkGetPhysicalDeviceProperties2)                    \
  EACH(vkGetPhysicalDeviceQueueFamilyProperties)          \
  EACH(vkGetPipelineCacheData)                            \
  EACH(vkGetPipelineExecutableStatisticsKHR)              \
  EACH(vkGetQueryPoolResults)                             \
  EACH(vkMapMemory)                                       \
  EACH(vkMapMemory2KHR)                                   \
  EACH(vkQueueBindSparse)                                 \
  EACH(vkQueueSubmit)                                     \
  EACH(vkResetCommandPool)                                \
  EACH(vkUnmapMemory2KHR)                                 \
  EACH(vkWaitSemaphores)

struct Loader {
#define ANYWARP_DECLARE(name) PFN_##name name = nullptr;
  ANYWARP_VULKAN_FUNCTIONS(ANYWARP_DECLARE)
#undef ANYWARP_DECLARE

  std::vector<VkPhysicalDevice> physicalDevices;
};

/// Throws Status::NoDevice if there is no loader or no driver.
const Loader& loader();

/// Programs free their memory from exit handlers, some of which run after the driver's own. So once
/// the process is exiting, nothing is destroyed.
bool driverMayBeGone();

/// Throws an Error that names `action`, such as "allocate memory", if the call has failed.
void check(VkResult result, const char* action);

}  // namespace anywarp::vulkan
