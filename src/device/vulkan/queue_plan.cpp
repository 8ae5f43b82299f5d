#include "device/vulkan/queue_plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <span>

namespace anywarp::vulkan {
namespace {

/// Of the families that can do a job, the one that can do least else. It is the least contended,
/// and on one without graphics a long kernel does not freeze the screen.
std::optional<uint32_t> plainestFamily(std::span<const VkQueueFamilyProperties> families,
                                       VkQueueFlags job, VkQueueFlags unwanted = 0) {
  constexpr VkQueueFlags kJobs =
      VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
  std::optional<uint32_t> best;
  const auto breadth = [&](uint32_t family) {
    return std::popcount(families[family].queueFlags & kJobs);
  };
  for (uint32_t family = 0; family < families.size(); ++family) {
    const VkQueueFlags flags = families[family].queueFlags;
    if ((flags & job) != 0 && (flags & unwanted) == 0 &&
        (!best || breadth(family) < breadth(*best))) {
      best = family;
    }
  }
  return best;
}

}  // namespace

std::optional<QueuePlan> planQueues(VkPhysicalDevice physical) {
  uint32_t count = 0;
  loader().vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  loader().vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  const std::optional<uint32_t> compute = plainestFamily(families, VK_QUEUE_COMPUTE_BIT);
  if (!compute) {
    return std::nullopt;
  }
  QueuePlan plan{.compute = {*compute}, .timestampBits = families[*compute].timestampValidBits};
  // A family that only transfers is a DMA engine. Those for video can transfer too.
  constexpr VkQueueFlags kNotOfDma =
      ~(VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT);
  if (const auto dma = plainestFamily(families, VK_QUEUE_TRANSFER_BIT, kNotOfDma)) {
    plan.copy = {*dma};
  } else if (families[*compute].queueCount > 1) {
    plan.copy = {*compute, 1};
  }
  if (const auto sparse = plainestFamily(families, VK_QUEUE_SPARSE_BINDING_BIT)) {
    plan.sparse = {*sparse};
  }
  return plan;
}

std::vector<VkDeviceQueueCreateInfo> QueuePlan::requests() const {
  static constexpr std::array kPriorities{0.5F, 0.5F};
  std::map<uint32_t, uint32_t> counts;
  for (const QueuePlace place : {compute, copy.value_or(compute), sparse.value_or(compute)}) {
    counts[place.family] = std::max(counts[place.family], place.index + 1);
  }
  std::vector<VkDeviceQueueCreateInfo> all;
  all.reserve(counts.size());
  for (const auto [family, count] : counts) {
    all.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                   .queueFamilyIndex = family,
                   .queueCount = count,
                   .pQueuePriorities = kPriorities.data()});
  }
  return all;
}

std::vector<uint32_t> QueuePlan::families() const {
  if (copy && copy->family != compute.family) {
    return {compute.family, copy->family};
  }
  return {compute.family};
}

}  // namespace anywarp::vulkan
