#include "device/vulkan/logical_device.h"

#include <utility>

namespace anywarp::vulkan {

LogicalDevice::LogicalDevice(PhysicalDevice physical, bool statistics)
    : physical_(std::move(physical)), statistics_(statistics), handle_(physical_.open(statistics)) {
  loader().vkGetDeviceQueue(handle_, physical_.queueFamily, 0, &queue_);
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, traits().pushWords * 4};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  check(loader().vkCreatePipelineLayout(handle_, &info, nullptr, &layout_), "create a layout");
}

void LogicalDevice::run(VkCommandBuffer commands, VkSemaphore timeline, uint64_t value) {
  const VkTimelineSemaphoreSubmitInfo values{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &value};
  const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .pNext = &values,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands,
                                .signalSemaphoreCount = 1,
                                .pSignalSemaphores = &timeline};
  {
    const std::scoped_lock lock(submitting_);
    check(loader().vkQueueSubmit(queue_, 1, &submission, nullptr), "submit work");
  }
  const VkSemaphoreWaitInfo wait{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &timeline,
                                 .pValues = &value};
  check(loader().vkWaitSemaphores(handle_, &wait, UINT64_MAX), "wait for work");
}

}  // namespace anywarp::vulkan
