// A Vulkan layer that makes lavapipe behave as a real driver does. docs/vulkan.md describes it.
#include "entry_points.h"
// It needs the core header as that one has set it up.
#include <vulkan/vk_layer.h>

#include <cstdio>
#include <utility>

#include "address_space.h"
#include "feature_table.h"
#include "physical_device.h"
#include "queues.h"
#include "settings.h"

namespace pretend {
namespace {

/// The device's commands that take none of the layer's own objects.
constexpr std::array kLeftToLavapipe = std::to_array<std::string_view>(
    {"vkCreatePipelineCache", "vkDestroyPipelineCache", "vkGetPipelineCacheData",
     "vkMergePipelineCaches", "vkCreatePipelineLayout", "vkDestroyPipelineLayout"});

PFN_vkGetInstanceProcAddr findBelow = nullptr;
VkInstance latestInstance = nullptr;

/// Takes the layer below from the loader's chain.
template <typename Info>
auto nextLink(const void* chain, VkStructureType type) {
  auto* info = findIn<Info>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) {
    info = findIn<Info>(info->pNext, type);
  }
  return *std::exchange(info->u.pLayerInfo, info->u.pLayerInfo->pNext);
}

void createInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                    VkInstance* out) {
  hostOffset();
  findBelow =
      nextLink<VkLayerInstanceCreateInfo>(info, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
          .pfnNextGetInstanceProcAddr;
  check(reinterpret_cast<PFN_vkCreateInstance>(findBelow(nullptr, "vkCreateInstance"))(
      info, allocator, out));
  connectInstance(latestInstance = *out, findBelow);
}

void createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                  const VkAllocationCallbacks* allocator, VkDevice* out) {
  const VkLayerDeviceLink link =
      nextLink<VkLayerDeviceCreateInfo>(info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  std::set<std::string_view> enabled = enabledBy(*info);
  const std::vector<QueueFamily> families = queueFamilies();
  for (const auto& asked : std::span(info->pQueueCreateInfos, info->queueCreateInfoCount)) {
    require(asked.queueFamilyIndex < families.size() &&
                asked.queueCount <= families[asked.queueFamilyIndex].count,
            "the device has no such queues");
  }
  std::vector<const char*> extensions;
  for (const char* name : std::span(info->ppEnabledExtensionNames, info->enabledExtensionCount)) {
    if (name != kPlacedMaps && name != kFma) {
      extensions.push_back(name);
    }
  }
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  VkDeviceCreateInfo real = *info;
  real.queueCreateInfoCount = 1;
  real.pQueueCreateInfos = &queue;
  real.enabledExtensionCount = extensions.size();
  real.ppEnabledExtensionNames = extensions.data();
  // Mesa refuses the features of extensions that it lacks, so those are taken out for the call.
  std::vector<std::pair<VkBaseOutStructure*, VkBaseOutStructure*>> cuts;
  for (auto* each = reinterpret_cast<VkBaseOutStructure*>(&real); each->pNext != nullptr;) {
    if (each->pNext->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FMA_FEATURES_KHR ||
        each->pNext->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAP_MEMORY_PLACED_FEATURES_EXT) {
      cuts.emplace(cuts.begin(), each, std::exchange(each->pNext, each->pNext->pNext));
    } else {
      each = each->pNext;
    }
  }
  const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(link.pfnNextGetInstanceProcAddr(
      latestInstance, "vkCreateDevice"))(physical, &real, allocator, out);
  for (const auto& [before, cut] : cuts) {
    before->pNext = cut;
  }
  check(result);
  addDevice(*out,
            std::make_unique<Device>(*out, link.pfnNextGetDeviceProcAddr, std::move(enabled)));
  startQueues(*out, *info);
}

void destroyDevice(VkDevice device, const VkAllocationCallbacks* /*allocator*/) {
  stopQueues(*removeDevice(device));
}

[[noreturn]] void unimplemented() {
  std::fputs("Validation Error of the pretended driver: it does not have this command\n", stderr);
  std::abort();
}

PFN_vkVoidFunction findInInstance(VkInstance instance, const char* name);
PFN_vkVoidFunction findInDevice(VkDevice device, const char* name);

PFN_vkVoidFunction ownCommand(std::string_view name) {
  static const auto* const all = [] {
    auto* entries = new EntryPoints{
        PRETEND_ENTRY(vkGetInstanceProcAddr, findInInstance),
        PRETEND_ENTRY(vkGetDeviceProcAddr, findInDevice),
        PRETEND_ENTRY(vkCreateInstance, createInstance),
        PRETEND_ENTRY(vkCreateDevice, createDevice),
        PRETEND_ENTRY(vkDestroyDevice, destroyDevice),
    };
    for (const EntryPoints& more :
         {physicalDeviceEntryPoints(), memoryEntryPoints(), pipelineEntryPoints(),
          commandEntryPoints(), queueEntryPoints(), synchronizationEntryPoints()}) {
      entries->insert(entries->end(), more.begin(), more.end());
    }
    return entries;
  }();
  const auto found = std::ranges::find(*all, name, &EntryPoint::name);
  return found != all->end() ? found->function : nullptr;
}

PFN_vkVoidFunction findInInstance(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction own = ownCommand(name);
  return own != nullptr || findBelow == nullptr ? own : findBelow(instance, name);
}

PFN_vkVoidFunction findInDevice(VkDevice device, const char* name) {
  const PFN_vkVoidFunction below = deviceOf(device).findBelow(device, name);
  if (below == nullptr || std::ranges::count(kLeftToLavapipe, name) != 0) {
    return below;
  }
  const PFN_vkVoidFunction own = ownCommand(name);
  return own != nullptr ? own : unimplemented;
}

}  // namespace
}  // namespace pretend

extern "C" [[gnu::visibility("default")]] VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* interface) {
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = pretend::findInInstance;
  interface->pfnGetDeviceProcAddr = pretend::findInDevice;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
