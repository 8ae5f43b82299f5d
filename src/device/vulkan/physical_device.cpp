#include "device/vulkan/physical_device.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "support/error.h"

namespace anywarp::vulkan {
namespace {

constexpr uint32_t kMostPushWords = 64;

class Extensions {
 public:
  explicit Extensions(VkPhysicalDevice physical) {
    uint32_t count = 0;
    loader().vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
    all_.resize(count);
    loader().vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, all_.data());
  }

  bool has(std::string_view name) const {
    return std::ranges::any_of(all_, [&](const auto& each) { return each.extensionName == name; });
  }

 private:
  std::vector<VkExtensionProperties> all_;
};

void chain(auto& first, auto& next) { next.pNext = std::exchange(first.pNext, &next); }

/// The structures of the extensions that the device has, chained.
struct Features {
  Features(const Extensions& offered, bool withStatistics) {
    chain(all, v11);
    chain(all, v12);
    chain(all, v13);
    const auto add = [&](const char* name, auto& structure) {
      if (offered.has(name)) {
        extensions.push_back(name);
        chain(all, structure);
      }
    };
    add(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME, layout);
    add(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, floatAtomics);
    add(VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME, reconvergence);
    add(VK_KHR_SHADER_FMA_EXTENSION_NAME, fma);
    add(VK_KHR_SHADER_CLOCK_EXTENSION_NAME, clock);
    if (withStatistics) {
      add(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, statistics);
    }
    if (offered.has(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) {
      extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
    }
  }
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;
  ~Features() = default;

  struct Used {
    VkBool32* flag;
    const char* required = nullptr;  // its name, if nothing runs without it
  };

  std::vector<Used> used() {
    return {
        {&all.features.shaderInt64, "shaderInt64"},
        {&all.features.shaderInt16, "shaderInt16"},
        {&v12.shaderInt8, "shaderInt8"},
        {&v11.storageBuffer16BitAccess, "storageBuffer16BitAccess"},
        {&v12.storageBuffer8BitAccess, "storageBuffer8BitAccess"},
        {&v12.bufferDeviceAddress, "bufferDeviceAddress"},
        {&v12.timelineSemaphore, "timelineSemaphore"},
        {&v12.vulkanMemoryModel, "vulkanMemoryModel"},
        {&v12.vulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
        {&v13.subgroupSizeControl, "subgroupSizeControl"},
        {&v13.computeFullSubgroups, "computeFullSubgroups"},
        {&v13.shaderIntegerDotProduct, "shaderIntegerDotProduct"},
        {&layout.workgroupMemoryExplicitLayout, "workgroupMemoryExplicitLayout"},
        {&layout.workgroupMemoryExplicitLayout8BitAccess,
         "workgroupMemoryExplicitLayout8BitAccess"},
        {&layout.workgroupMemoryExplicitLayout16BitAccess,
         "workgroupMemoryExplicitLayout16BitAccess"},
        {&all.features.shaderFloat64},
        {&v12.shaderFloat16},
        {&v12.shaderBufferInt64Atomics},
        {&v12.shaderSharedInt64Atomics},
        {&floatAtomics.shaderBufferFloat32AtomicAdd},
        {&floatAtomics.shaderSharedFloat32AtomicAdd},
        {&reconvergence.shaderMaximalReconvergence},
        {&fma.shaderFmaFloat32},
        {&fma.shaderFmaFloat64},
        {&clock.shaderSubgroupClock},
        {&clock.shaderDeviceClock},
        {&statistics.pipelineExecutableInfo},
    };
  }

  std::vector<const char*> extensions;
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floatAtomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR};
  VkPhysicalDeviceShaderFmaFeaturesKHR fma{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FMA_FEATURES_KHR};
  VkPhysicalDeviceShaderClockFeaturesKHR clock{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
};

AdapterKind kindOf(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
      return AdapterKind::Discrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
      return AdapterKind::Integrated;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
      return AdapterKind::Software;
    default:
      return AdapterKind::Other;
  }
}

void addObstacle(Adapter& adapter, std::string_view lack) {
  adapter.obstacle += adapter.obstacle.empty() ? "it lacks " : ", ";
  adapter.obstacle += lack;
}

void readFeatures(PhysicalDevice& physical, const Extensions& offered) {
  Features features(offered, false);
  loader().vkGetPhysicalDeviceFeatures2(physical.handle, &features.all);
  for (const auto [flag, required] : features.used()) {
    if (*flag == VK_FALSE && required != nullptr) {
      addObstacle(physical.adapter, required);
    }
  }
  Traits& traits = physical.facts.traits;
  traits.halves = features.v12.shaderFloat16;
  traits.doubles = features.all.features.shaderFloat64;
  traits.bufferAtomics64 = features.v12.shaderBufferInt64Atomics;
  traits.sharedAtomics64 = features.v12.shaderSharedInt64Atomics;
  traits.bufferFloatAtomics = features.floatAtomics.shaderBufferFloat32AtomicAdd;
  traits.sharedFloatAtomics = features.floatAtomics.shaderSharedFloat32AtomicAdd;
  traits.maximalReconvergence = features.reconvergence.shaderMaximalReconvergence;
  if (features.clock.shaderDeviceClock != VK_FALSE) {
    // Vulkan does not give this clock's rate. Drivers read the same one for timestamps.
    traits.clock = Clock::Device;
    traits.tickNanoseconds = std::max(std::lround(physical.limits.timestampPeriod), 1L);
  } else if (features.clock.shaderSubgroupClock != VK_FALSE) {
    traits.clock = Clock::Subgroup;
  }
  traits.fmaInstruction = {.f32 = features.fma.shaderFmaFloat32 != VK_FALSE,
                           .f64 = features.fma.shaderFmaFloat64 != VK_FALSE};
}

void readProperties(PhysicalDevice& physical, const Extensions& offered) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceShaderCorePropertiesAMD cores{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
  chain(all, v11);
  chain(all, v12);
  chain(all, v13);
  if (offered.has(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME)) {
    chain(all, cores);
  }
  loader().vkGetPhysicalDeviceProperties2(physical.handle, &all);
  physical.largestAllocation = std::min(v11.maxMemoryAllocationSize, v13.maxBufferSize);
  physical.mostSubgroups = v13.maxComputeWorkgroupSubgroups;
  physical.choosesSubgroups = v13.minSubgroupSize != v13.maxSubgroupSize;
  physical.computeUnits =
      cores.shaderEngineCount * cores.shaderArraysPerEngineCount * cores.computeUnitsPerShaderArray;

  Adapter& adapter = physical.adapter;
  adapter.details =
      formatted("{} {}", std::string_view(v12.driverName), std::string_view(v12.driverInfo));
  for (const std::span bytes :
       {std::span(v11.deviceUUID), std::span(all.properties.pipelineCacheUUID)}) {
    adapter.identity.append(bytes.begin(), bytes.end());
  }
  constexpr VkSubgroupFeatureFlags kOperations = VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                                 VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                                                 VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  if ((v11.subgroupSupportedOperations & kOperations) != kOperations) {
    addObstacle(adapter, "subgroup ballots, shuffles or arithmetic");
  }
  if (physical.choosesSubgroups &&
      (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) {
    addObstacle(adapter, "a fixed subgroup size");
  }
  Traits& traits = physical.facts.traits;
  traits.lavapipe = v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  traits.subgroupSize = std::clamp(kWarpSize, v13.minSubgroupSize, v13.maxSubgroupSize);
  const auto byWidth = [&](bool f16, bool f32, bool f64) {
    return ByWidth{f16 && traits.halves, f32, f64 && traits.doubles};
  };
  traits.keepsSubnormals = byWidth(v12.shaderDenormPreserveFloat16, v12.shaderDenormPreserveFloat32,
                                   v12.shaderDenormPreserveFloat64);
  traits.canFlushFloats =
      v12.shaderDenormFlushToZeroFloat32 != VK_FALSE &&
      v12.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  traits.keepsSpecialValues =
      byWidth(v12.shaderSignedZeroInfNanPreserveFloat16, v12.shaderSignedZeroInfNanPreserveFloat32,
              v12.shaderSignedZeroInfNanPreserveFloat64);
  traits.roundsToNearest =
      byWidth(v12.shaderRoundingModeRTEFloat16, v12.shaderRoundingModeRTEFloat32,
              v12.shaderRoundingModeRTEFloat64);
  // Only conversions use halves, and without these promises they are better done by hand.
  traits.halves = traits.keepsSubnormals.f16 && traits.roundsToNearest.f16;
}

/// One without graphics, if there is one: there a long kernel does not freeze the screen.
void chooseQueueFamily(PhysicalDevice& physical) {
  uint32_t count = 0;
  loader().vkGetPhysicalDeviceQueueFamilyProperties(physical.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  loader().vkGetPhysicalDeviceQueueFamilyProperties(physical.handle, &count, families.data());
  const auto best = std::ranges::max_element(families, {}, [](const auto& family) {
    return std::pair(family.queueFlags & VK_QUEUE_COMPUTE_BIT,
                     ~family.queueFlags & VK_QUEUE_GRAPHICS_BIT);
  });
  if (best == families.end() || (best->queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    addObstacle(physical.adapter, "a compute queue");
    return;
  }
  physical.queueFamily = best - families.begin();
  physical.hasTimestamps = best->timestampValidBits != 0;
}

}  // namespace

PhysicalDevice::PhysicalDevice(uint32_t number) : handle(loader().physicalDevices.at(number)) {
  VkPhysicalDeviceProperties properties{};
  loader().vkGetPhysicalDeviceProperties(handle, &properties);
  loader().vkGetPhysicalDeviceMemoryProperties(handle, &memory);
  limits = properties.limits;
  adapter.number = number;
  adapter.name = properties.deviceName;
  adapter.kind = kindOf(properties.deviceType);
  facts.sharedBytes = limits.maxComputeSharedMemorySize;
  facts.traits.hardware = adapter.kind != AdapterKind::Software;
  facts.traits.pushWords =
      std::min<uint32_t>(limits.maxPushConstantsSize / sizeof(uint32_t), kMostPushWords);
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) {
      adapter.memoryBytes = std::max(adapter.memoryBytes, heap.size);
    }
  }
  if (properties.apiVersion < VK_API_VERSION_1_3) {
    addObstacle(adapter, "Vulkan 1.3");
    return;
  }
  const Extensions offered(handle);
  facts.importsHostMemory = offered.has(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  readFeatures(*this, offered);
  readProperties(*this, offered);
  chooseQueueFamily(*this);
}

VkDevice PhysicalDevice::open(bool statistics) const {
  const Extensions offered(handle);
  Features available(offered, statistics);
  loader().vkGetPhysicalDeviceFeatures2(handle, &available.all);
  // Some of the others, such as robust access, make code slower.
  Features wanted(offered, statistics);
  const std::vector<Features::Used> flags = available.used();
  for (size_t index = 0; const Features::Used& each : wanted.used()) {
    *each.flag = *flags[index++].flag;
  }
  const float priority = 0.5;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queueFamily,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &wanted.all,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(wanted.extensions.size()),
      .ppEnabledExtensionNames = wanted.extensions.data()};
  VkDevice device = nullptr;
  check(loader().vkCreateDevice(handle, &info, nullptr, &device), "open the device");
  return device;
}

}  // namespace anywarp::vulkan
