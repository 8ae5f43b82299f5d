#include "device/vulkan/physical_device.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "device/vulkan/matrix_units.h"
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
    add(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrices);
    if (withStatistics) {
      add(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, statistics);
    }
    add(VK_EXT_MAP_MEMORY_PLACED_EXTENSION_NAME, placing);
    for (const char* name :
         {VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,
          VK_KHR_MAP_MEMORY_2_EXTENSION_NAME, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME}) {
      if (offered.has(name)) {
        extensions.push_back(name);
      }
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
        {&all.features.sparseBinding},
        {&all.features.sparseResidencyBuffer},
        {&all.features.sparseResidencyAliased},
        {&placing.memoryMapPlaced},
        {&placing.memoryUnmapReserve},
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
        {&matrices.cooperativeMatrix},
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
  VkPhysicalDeviceMapMemoryPlacedFeaturesEXT placing{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAP_MEMORY_PLACED_FEATURES_EXT};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT floatAtomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR};
  VkPhysicalDeviceShaderFmaFeaturesKHR fma{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FMA_FEATURES_KHR};
  VkPhysicalDeviceShaderClockFeaturesKHR clock{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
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
  const VkPhysicalDeviceFeatures& core = features.all.features;
  physical.hasSparseBuffers =
      (core.sparseBinding & core.sparseResidencyBuffer & core.sparseResidencyAliased) != VK_FALSE;
  physical.facts.placesMappings =
      (features.placing.memoryMapPlaced & features.placing.memoryUnmapReserve) != VK_FALSE;
  Traits& traits = physical.facts.traits;
  traits.halves = features.v12.shaderFloat16;
  traits.doubles = features.all.features.shaderFloat64;
  traits.bufferAtomics64 = features.v12.shaderBufferInt64Atomics;
  traits.sharedAtomics64 = features.v12.shaderSharedInt64Atomics;
  traits.bufferFloatAtomics = features.floatAtomics.shaderBufferFloat32AtomicAdd;
  traits.sharedFloatAtomics = features.floatAtomics.shaderSharedFloat32AtomicAdd;
  traits.maximalReconvergence = features.reconvergence.shaderMaximalReconvergence;
  if (features.matrices.cooperativeMatrix != VK_FALSE && traits.halves) {
    traits.matrixUnits = matrixUnitsOf(physical.handle);
  }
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
  physical.largestSparseBuffer = v13.maxBufferSize;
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
  for (const std::span bytes : {std::span(v11.deviceUUID), std::span(v11.driverUUID)}) {
    physical.memoryIdentity.append(bytes.begin(), bytes.end());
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
  for (uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
    const auto [bytes, flags] = memory.memoryHeaps[index];
    if ((flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0 && bytes > adapter.memoryBytes) {
      adapter.memoryBytes = bytes;
      deviceHeap = index;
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
  exportsFiles = offered.has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  tellsBudget = offered.has(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  if (const std::optional<QueuePlan> plan = planQueues(handle)) {
    queues = *plan;
  } else {
    addObstacle(adapter, "a compute queue");
  }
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
  const std::vector<VkDeviceQueueCreateInfo> requests = queues.requests();
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &wanted.all,
      .queueCreateInfoCount = static_cast<uint32_t>(requests.size()),
      .pQueueCreateInfos = requests.data(),
      .enabledExtensionCount = static_cast<uint32_t>(wanted.extensions.size()),
      .ppEnabledExtensionNames = wanted.extensions.data()};
  VkDevice device = nullptr;
  check(loader().vkCreateDevice(handle, &info, nullptr, &device), "open the device");
  return device;
}

}  // namespace anywarp::vulkan
