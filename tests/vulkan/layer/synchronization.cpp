#include "synchronization.h"

#include <cstring>

#include "device.h"

namespace pretend {
namespace {

void change(VkDevice handle, const std::function<void()>& action) {
  Device& device = deviceOf(handle);
  const std::scoped_lock lock(device.mutex);
  action();
  device.changed.notify_all();
}

void createSemaphore(VkDevice /*device*/, const VkSemaphoreCreateInfo* info,
                     const VkAllocationCallbacks* /*allocator*/, VkSemaphore* out) {
  const auto* type =
      findIn<VkSemaphoreTypeCreateInfo>(info, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  const bool isTimeline = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
  *out = new VkSemaphore_T{isTimeline, isTimeline ? type->initialValue : 0};
}

void getCounter(VkDevice handle, VkSemaphore semaphore, uint64_t* value) {
  Device& device = deviceOf(handle);
  std::unique_lock lock(device.mutex);
  if (device.health == Health::Lost) {
    device.lose(lock);
  }
  *value = semaphore->value;
}

void signalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  change(device, [&] { info->semaphore->value = info->value; });
}

VkResult waitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t nanoseconds) {
  const bool any = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0;
  return deviceOf(device).wait(nanoseconds, [&] {
    uint32_t reached = 0;
    for (uint32_t index = 0; index < info->semaphoreCount; ++index) {
      reached += info->pSemaphores[index]->value >= info->pValues[index] ? 1 : 0;
    }
    return reached >= (any ? 1 : info->semaphoreCount);
  });
}

void createFence(VkDevice /*device*/, const VkFenceCreateInfo* info,
                 const VkAllocationCallbacks* /*allocator*/, VkFence* out) {
  *out = new VkFence_T{(info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0};
}

void resetFences(VkDevice device, uint32_t count, const VkFence* fences) {
  change(device, [&] {
    for (VkFence fence : std::span(fences, count)) {
      fence->isSignalled = false;
    }
  });
}

VkResult waitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t nanoseconds) {
  return deviceOf(device).wait(nanoseconds, [&] {
    return std::ranges::count_if(std::span(fences, count), &VkFence_T::isSignalled) >=
           (all != VK_FALSE ? count : 1);
  });
}

VkResult getFenceStatus(VkDevice device, VkFence fence) {
  return waitForFences(device, 1, &fence, VK_TRUE, 0) == VK_SUCCESS ? VK_SUCCESS : VK_NOT_READY;
}

void createQueryPool(VkDevice /*device*/, const VkQueryPoolCreateInfo* info,
                     const VkAllocationCallbacks* /*allocator*/, VkQueryPool* out) {
  require(info->queryType == VK_QUERY_TYPE_TIMESTAMP, "the layer has only timestamp queries");
  *out = new VkQueryPool_T{std::vector<std::optional<uint64_t>>(info->queryCount)};
}

void resetQueries(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
  change(device, [&] { std::fill_n(pool->timestamps.begin() + first, count, std::nullopt); });
}

VkResult getQueryResults(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count,
                         size_t /*bytes*/, void* data, VkDeviceSize stride,
                         VkQueryResultFlags flags) {
  Device& device = deviceOf(handle);
  const std::span timestamps = std::span(pool->timestamps).subspan(first, count);
  const auto areAllThere = [&] {
    return std::ranges::count(timestamps, std::optional<uint64_t>()) == 0;
  };
  std::unique_lock lock(device.mutex);
  if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) {
    device.changed.wait(lock, [&] { return areAllThere() || device.pending == 0; });
    require(areAllThere() || device.health == Health::Lost,
            "a wait for a timestamp that nothing will write would never end");
  }
  if (device.health == Health::Lost) {
    device.lose(lock);
  }
  const size_t bytes = (flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4;
  auto* out = static_cast<std::byte*>(data);
  for (const std::optional<uint64_t>& timestamp : timestamps) {
    if (timestamp) {
      std::memcpy(out, &*timestamp, bytes);
    }
    if (const uint64_t isThere = timestamp ? 1 : 0;
        (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0) {
      std::memcpy(out + bytes, &isThere, bytes);
    }
    out += stride;
  }
  return areAllThere() ? VK_SUCCESS : VK_NOT_READY;
}

}  // namespace

EntryPoints synchronizationEntryPoints() {
  return {
      PRETEND_ENTRY(vkCreateSemaphore, createSemaphore),
      PRETEND_ENTRY(vkDestroySemaphore, destroy<VkSemaphore>),
      PRETEND_ENTRY(vkGetSemaphoreCounterValue, getCounter),
      PRETEND_ENTRY(vkSignalSemaphore, signalSemaphore),
      PRETEND_ENTRY(vkWaitSemaphores, waitSemaphores),
      PRETEND_ENTRY(vkCreateFence, createFence),
      PRETEND_ENTRY(vkDestroyFence, destroy<VkFence>),
      PRETEND_ENTRY(vkResetFences, resetFences),
      PRETEND_ENTRY(vkWaitForFences, waitForFences),
      PRETEND_ENTRY(vkGetFenceStatus, getFenceStatus),
      PRETEND_ENTRY(vkCreateQueryPool, createQueryPool),
      PRETEND_ENTRY(vkDestroyQueryPool, destroy<VkQueryPool>),
      PRETEND_ENTRY(vkResetQueryPool, resetQueries),
      PRETEND_ENTRY(vkGetQueryPoolResults, getQueryResults),
  };
}

}  // namespace pretend
