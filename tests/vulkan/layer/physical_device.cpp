#include "physical_device.h"

#include <cstring>

#include "feature_table.h"
#include "memory.h"
#include "settings.h"

namespace pretend {
namespace {

constexpr uint32_t kLavapipeSharedBytes = 32768;

struct {
  PFN_vkEnumerateDeviceExtensionProperties extensions;
  PFN_vkGetPhysicalDeviceFeatures2 features;
  PFN_vkGetPhysicalDeviceProperties2 properties;
} lavapipe;

template <size_t kBytes>
void setText(char (&field)[kBytes], std::string_view text) {  // NOLINT(modernize-avoid-c-arrays)
  std::memset(field, 0, kBytes);
  text.copy(field, kBytes - 1);
}

VkResult getExtensions(VkPhysicalDevice physical, const char* layer, uint32_t* count,
                       VkExtensionProperties* out) {
  if (layer != nullptr) {
    return lavapipe.extensions(physical, layer, count, out);
  }
  uint32_t found = 0;
  check(lavapipe.extensions(physical, nullptr, &found, nullptr));
  std::vector<VkExtensionProperties> all(found);
  check(lavapipe.extensions(physical, nullptr, &found, all.data()));
  for (const std::string_view own : {kPlacedMaps, kFma}) {
    std::erase_if(all, [&](const auto& each) { return each.extensionName == own; });
    setText(all.emplace_back(VkExtensionProperties{.specVersion = 1}).extensionName, own);
  }
  std::erase_if(all, [](const auto& each) { return !offers(each.extensionName); });
  return enumerate(all, count, out);
}

void getFeatures2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features) {
  lavapipe.features(physical, features);
  reportFeatures(*features);
}

void getFeatures(VkPhysicalDevice physical, VkPhysicalDeviceFeatures* features) {
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  getFeatures2(physical, &all);
  *features = all.features;
}

void reportPlainProperties(VkPhysicalDeviceProperties& properties) {
  const Limits& own = profile().limits;
  // Vulkan 1.4 would promise commands that the layer does not have.
  properties.apiVersion = VK_API_VERSION_1_3;
  properties.vendorID = profile().vendor;
  properties.deviceType = profile().type;
  setText(properties.deviceName, "Pretended " + std::string(profile().deviceName));
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxMemoryAllocationCount = own.allocations;
  limits.sparseAddressSpaceSize = offers("sparseBinding") ? own.sparseBytes : 0;
  limits.maxPushConstantsSize = own.pushBytes;
  limits.maxComputeSharedMemorySize = mostSharedBytes();
  limits.minMemoryMapAlignment = 4096;
  limits.timestampPeriod = own.tickNanoseconds;
  std::ranges::copy(own.workgroups, limits.maxComputeWorkGroupCount);
  std::ranges::copy(own.workgroupSize, limits.maxComputeWorkGroupSize);
}

/// Several structures repeat each of these, under the same names.
template <typename Structure>
void reportIn(void* chain, VkStructureType type) {
  auto* found = findIn<Structure>(chain, type);
  if (found == nullptr) {
    return;
  }
  if constexpr (requires { found->maxMemoryAllocationSize; }) {
    found->maxMemoryAllocationSize = profile().limits.allocationBytes;
  }
  if constexpr (requires { found->maxBufferSize; }) {
    found->maxBufferSize = profile().limits.bufferBytes;
  }
  if constexpr (requires { found->deviceUUID; }) {
    profile().name.copy(reinterpret_cast<char*>(found->deviceUUID), VK_UUID_SIZE);
  }
  // Lavapipe flushes without promising to. It cannot keep subnormals, as the real drivers do.
  if constexpr (requires { found->shaderDenormFlushToZeroFloat32; }) {
    found->shaderDenormFlushToZeroFloat32 = offers("shaderDenormFlushToZeroFloat32");
  }
  if constexpr (requires { found->minPlacedMemoryMapAlignment; }) {
    found->minPlacedMemoryMapAlignment = profile().addresses.pageBytes;
  }
}

/// The driver's ID and the subgroups stay lavapipe's, as its compiler, with its faults, does the
/// work.
void getProperties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* properties) {
  lavapipe.properties(physical, properties);
  reportPlainProperties(properties->properties);
#define REPORT(Structure, TYPE) \
  reportIn<VkPhysicalDevice##Structure>(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE)
  REPORT(Vulkan11Properties, VULKAN_1_1_PROPERTIES);
  REPORT(Vulkan12Properties, VULKAN_1_2_PROPERTIES);
  REPORT(Vulkan13Properties, VULKAN_1_3_PROPERTIES);
  REPORT(IDProperties, ID_PROPERTIES);
  REPORT(FloatControlsProperties, FLOAT_CONTROLS_PROPERTIES);
  REPORT(Maintenance3Properties, MAINTENANCE_3_PROPERTIES);
  REPORT(Maintenance4Properties, MAINTENANCE_4_PROPERTIES);
  REPORT(MapMemoryPlacedPropertiesEXT, MAP_MEMORY_PLACED_PROPERTIES_EXT);
#undef REPORT
}

void getProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  getProperties2(physical, &all);
  *properties = all.properties;
}

void getMemory(VkPhysicalDevice /*physical*/, VkPhysicalDeviceMemoryProperties* memory) {
  *memory = {};
  for (const MemoryType& type : profile().types) {
    memory->memoryTypes[memory->memoryTypeCount++] = {type.flags, type.heap};
  }
  for (const VkMemoryHeap& heap : profile().heaps) {
    memory->memoryHeaps[memory->memoryHeapCount++] = heap;
  }
}

void getMemory2(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties2* memory) {
  getMemory(physical, &memory->memoryProperties);
  auto* budget = findIn<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(
      memory, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
  if (budget == nullptr || !offers(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) {
    return;
  }
  *budget = {budget->sType, budget->pNext};
  for (uint32_t heap = 0; heap < profile().heaps.size(); ++heap) {
    budget->heapBudget[heap] = budgetOf(heap);
    budget->heapUsage[heap] = usageOf(heap);
  }
}

void getFamilies(VkPhysicalDevice /*physical*/, uint32_t* count, VkQueueFamilyProperties* out) {
  std::vector<VkQueueFamilyProperties> all;
  for (const QueueFamily& family : queueFamilies()) {
    all.push_back({family.flags, family.count, family.timestampBits, {1, 1, 1}});
  }
  enumerate(all, count, out);
}

void getFamilies2(VkPhysicalDevice physical, uint32_t* count, VkQueueFamilyProperties2* out) {
  std::vector<VkQueueFamilyProperties> plain(out != nullptr ? *count : 0);
  getFamilies(physical, count, plain.data());
  for (uint32_t index = 0; out != nullptr && index < *count; ++index) {
    out[index].queueFamilyProperties = plain[index];
  }
}

void getExternalBuffer(VkPhysicalDevice /*physical*/,
                       const VkPhysicalDeviceExternalBufferInfo* info,
                       VkExternalBufferProperties* out) {
  out->externalMemoryProperties = {.compatibleHandleTypes = info->handleType};
  if (info->handleType == kFileHandle && offers(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME) &&
      (info->flags == 0 || profile().sharesSparseBuffers)) {
    out->externalMemoryProperties.externalMemoryFeatures =
        VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
  }
  if (info->handleType == VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT &&
      offers(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) {
    out->externalMemoryProperties.externalMemoryFeatures =
        VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
  }
}

}  // namespace

void connectInstance(VkInstance instance, PFN_vkGetInstanceProcAddr find) {
#define FIND(name) reinterpret_cast<PFN_##name>(find(instance, #name))
  lavapipe = {FIND(vkEnumerateDeviceExtensionProperties), FIND(vkGetPhysicalDeviceFeatures2),
              FIND(vkGetPhysicalDeviceProperties2)};
#undef FIND
}

std::vector<QueueFamily> queueFamilies() {
  std::vector<QueueFamily> families = profile().families;
  if (!offers("sparseBinding")) {
    for (QueueFamily& family : families) {
      family.flags &= ~VK_QUEUE_SPARSE_BINDING_BIT;
    }
    std::erase_if(families, [](const QueueFamily& family) { return family.flags == 0; });
  }
  return families;
}

uint32_t mostSharedBytes() { return std::min(profile().limits.sharedBytes, kLavapipeSharedBytes); }

EntryPoints physicalDeviceEntryPoints() {
  return {
      PRETEND_ENTRY(vkEnumerateDeviceExtensionProperties, getExtensions),
      PRETEND_ENTRY(vkGetPhysicalDeviceExternalBufferProperties, getExternalBuffer),
      PRETEND_ENTRY(vkGetPhysicalDeviceFeatures, getFeatures),
      PRETEND_ENTRY(vkGetPhysicalDeviceFeatures2, getFeatures2),
      PRETEND_ENTRY(vkGetPhysicalDeviceProperties, getProperties),
      PRETEND_ENTRY(vkGetPhysicalDeviceProperties2, getProperties2),
      PRETEND_ENTRY(vkGetPhysicalDeviceMemoryProperties, getMemory),
      PRETEND_ENTRY(vkGetPhysicalDeviceMemoryProperties2, getMemory2),
      PRETEND_ENTRY(vkGetPhysicalDeviceQueueFamilyProperties, getFamilies),
      PRETEND_ENTRY(vkGetPhysicalDeviceQueueFamilyProperties2, getFamilies2),
  };
}

}  // namespace pretend
