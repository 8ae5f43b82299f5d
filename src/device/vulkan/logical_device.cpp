#include "device/vulkan/logical_device.h"

#include <algorithm>
#include <utility>

namespace anywarp::vulkan {
namespace {

/// For the driver's code, stacks and commands, and for our own scratch memory.
constexpr uint64_t kKeptBackBytes = 192 * kMebibyte;

VkTimelineSemaphoreSubmitInfo signalling(const uint64_t& value) {
  return {.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
          .signalSemaphoreValueCount = 1,
          .pSignalSemaphoreValues = &value};
}

uint64_t leftOf(uint64_t whole, uint64_t taken) { return whole - std::min(whole, taken); }

}  // namespace

LogicalDevice::LogicalDevice(PhysicalDevice physical, bool statistics)
    : physical_(std::move(physical)), statistics_(statistics), handle_(physical_.open(statistics)) {
  for (const VkDeviceQueueCreateInfo& request : physical_.queues.requests()) {
    for (QueuePlace place{request.queueFamilyIndex}; place.index < request.queueCount;
         ++place.index) {
      vk_.vkGetDeviceQueue(handle_, place.family, place.index, &queues_[place].handle);
    }
  }
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, traits().pushWords * 4};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  check(vk_.vkCreatePipelineLayout(handle_, &info, nullptr, &layout_), "create a layout");
}

QueuePlace LogicalDevice::placeOf(gpu::Engine engine) const {
  const QueuePlan& plan = physical_.queues;
  return engine == gpu::Engine::Copy ? plan.copy.value_or(plan.compute) : plan.compute;
}

VkCommandPool LogicalDevice::createCommandPool(gpu::Engine engine) const {
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = placeOf(engine).family};
  VkCommandPool pool = nullptr;
  check(vk_.vkCreateCommandPool(handle_, &info, nullptr, &pool), "create a command pool");
  return pool;
}

VkCommandBuffer LogicalDevice::allocateCommands(VkCommandPool pool) const {
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool,
                                         .commandBufferCount = 1};
  VkCommandBuffer commands = nullptr;
  check(vk_.vkAllocateCommandBuffers(handle_, &info, &commands), "create a command buffer");
  return commands;
}

Timeline LogicalDevice::createTimeline() const {
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  Timeline timeline;
  check(vk_.vkCreateSemaphore(handle_, &info, nullptr, &timeline.semaphore), "create a semaphore");
  return timeline;
}

void LogicalDevice::enqueue(QueuePlace place, const VkSubmitInfo& submission) {
  LockedQueue& queue = queues_.at(place);
  const std::scoped_lock lock(queue.mutex);
  check(vk_.vkQueueSubmit(queue.handle, 1, &submission, nullptr), "submit work");
}

void LogicalDevice::submit(gpu::Engine engine, VkCommandBuffer commands, Timeline& timeline) {
  const uint64_t value = timeline.value + 1;
  const VkTimelineSemaphoreSubmitInfo values = signalling(value);
  enqueue(placeOf(engine), {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &values,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = &timeline.semaphore});
  timeline.value = value;
}

void LogicalDevice::wait(const Timeline& timeline) const {
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &timeline.semaphore,
                                 .pValues = &timeline.value};
  check(vk_.vkWaitSemaphores(handle_, &info, UINT64_MAX), "wait for work");
}

/// A submission with no command buffer would not reach the kernel's driver.
void LogicalDevice::checkHealth() {
  std::call_once(recordingNothing_, [this] {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    nothing_ = allocateCommands(createCommandPool(gpu::Engine::Compute));
    check(vk_.vkBeginCommandBuffer(nothing_, &begin), "record commands");
    check(vk_.vkEndCommandBuffer(nothing_), "record commands");
  });
  enqueue(physical_.queues.compute, {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                     .commandBufferCount = 1,
                                     .pCommandBuffers = &nothing_});
}

void LogicalDevice::bindSparse(VkBuffer buffer, const VkSparseMemoryBind& bind) {
  const VkSparseBufferMemoryBindInfo binding{buffer, 1, &bind};
  const std::scoped_lock turn(binding_);
  if (bindings_.semaphore == nullptr) {
    bindings_ = createTimeline();
  }
  ++bindings_.value;
  const VkTimelineSemaphoreSubmitInfo values = signalling(bindings_.value);
  const VkBindSparseInfo info{.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                              .pNext = &values,
                              .bufferBindCount = 1,
                              .pBufferBinds = &binding,
                              .signalSemaphoreCount = 1,
                              .pSignalSemaphores = &bindings_.semaphore};
  {
    LockedQueue& queue = queues_.at(physical_.queues.sparse.value_or(physical_.queues.compute));
    const std::scoped_lock lock(queue.mutex);
    check(vk_.vkQueueBindSparse(queue.handle, 1, &info, nullptr), "bind memory");
  }
  wait(bindings_);
}

void LogicalDevice::account(uint32_t memoryType, int64_t bytes) const {
  if (physical_.memory.memoryTypes[memoryType].heapIndex == physical_.deviceHeap) {
    allocatedBytes_ += bytes;
  }
}

uint64_t LogicalDevice::freeBytes() const {
  uint64_t bytes = leftOf(physical_.adapter.memoryBytes, allocatedBytes_);
  // A software device's budget is the whole machine's free memory, which never holds still.
  if (physical_.tellsBudget && traits().hardware) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 properties{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
    vk_.vkGetPhysicalDeviceMemoryProperties2(physical_.handle, &properties);
    const uint32_t heap = physical_.deviceHeap;
    bytes = std::min(bytes, leftOf(budget.heapBudget[heap], budget.heapUsage[heap]));
  } else if (traits().hardware) {
    bytes = leftOf(bytes, physical_.adapter.memoryBytes / 8);  // a guess at the desktop's share
  }
  return leftOf(bytes, std::min(kKeptBackBytes, physical_.adapter.memoryBytes / 8));
}

}  // namespace anywarp::vulkan
