#include "feature_table.h"

#include <cstddef>

#include "settings.h"

namespace pretend {
namespace {

constexpr std::string_view kFloatAtomics = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;
constexpr std::string_view kClock = VK_KHR_SHADER_CLOCK_EXTENSION_NAME;
constexpr std::string_view kMatrices = VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME;
constexpr std::string_view kReconvergence = VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME;
constexpr std::string_view kLayout = VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME;

/// Lavapipe's other extensions are never offered. The last name is a property.
constexpr std::array kOtherNames = std::to_array<std::string_view>(
    {kPlacedMaps, kFma, kFloatAtomics, kClock, kMatrices, kReconvergence, kLayout,
     VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,
     VK_KHR_MAP_MEMORY_2_EXTENSION_NAME, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
     VK_KHR_SHADER_FLOAT_CONTROLS_2_EXTENSION_NAME, "shaderDenormFlushToZeroFloat32"});

struct Feature {
  std::string_view name;
  VkStructureType type;
  size_t offset;
  std::string_view restsOn;
};

#define CORE(name, restsOn)                                         \
  Feature {                                                         \
    #name, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,            \
        offsetof(VkPhysicalDeviceFeatures2, features.name), restsOn \
  }
#define CHAINED(Structure, TYPE, name, restsOn)                                                   \
  Feature {                                                                                       \
    #name, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, offsetof(VkPhysicalDevice##Structure, name), \
        restsOn                                                                                   \
  }
#define VULKAN_1_2(name) CHAINED(Vulkan12Features, VULKAN_1_2_FEATURES, name, "")
#define ATOMIC_INT64(name) \
  CHAINED(ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES, name, "")
#define ATOMIC_FLOAT(name) \
  CHAINED(ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT, name, kFloatAtomics)
#define CLOCK(name) CHAINED(ShaderClockFeaturesKHR, SHADER_CLOCK_FEATURES_KHR, name, kClock)
#define FMA(name) CHAINED(ShaderFmaFeaturesKHR, SHADER_FMA_FEATURES_KHR, name, kFma)
#define PLACED(name) \
  CHAINED(MapMemoryPlacedFeaturesEXT, MAP_MEMORY_PLACED_FEATURES_EXT, name, kPlacedMaps)

constexpr std::array kFeatures{
    CORE(shaderFloat64, ""),
    CORE(sparseBinding, ""),
    CORE(sparseResidencyBuffer, "sparseBinding"),
    CORE(sparseResidencyAliased, "sparseBinding"),
    VULKAN_1_2(shaderFloat16),
    VULKAN_1_2(shaderBufferInt64Atomics),
    VULKAN_1_2(shaderSharedInt64Atomics),
    CHAINED(ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES, shaderFloat16, ""),
    ATOMIC_INT64(shaderBufferInt64Atomics),
    ATOMIC_INT64(shaderSharedInt64Atomics),
    ATOMIC_FLOAT(shaderBufferFloat32Atomics),
    ATOMIC_FLOAT(shaderBufferFloat32AtomicAdd),
    ATOMIC_FLOAT(shaderSharedFloat32Atomics),
    ATOMIC_FLOAT(shaderSharedFloat32AtomicAdd),
    CLOCK(shaderSubgroupClock),
    CLOCK(shaderDeviceClock),
    FMA(shaderFmaFloat32),
    FMA(shaderFmaFloat64),
    PLACED(memoryMapPlaced),
    PLACED(memoryUnmapReserve),
    CHAINED(CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR, cooperativeMatrix,
            kMatrices),
    CHAINED(ShaderMaximalReconvergenceFeaturesKHR, SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
            shaderMaximalReconvergence, kReconvergence),
};

VkBool32* flagIn(const void* chain, const Feature& feature) {
  auto* structure = findIn<std::byte>(chain, feature.type);
  return structure != nullptr ? reinterpret_cast<VkBool32*>(structure + feature.offset) : nullptr;
}

const Feature* featureNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFeatures, name, &Feature::name);
  return found != kFeatures.end() ? found : nullptr;
}

}  // namespace

bool isKnownName(std::string_view name) {
  return featureNamed(name) != nullptr || std::ranges::count(kOtherNames, name) != 0;
}

bool offers(std::string_view name) {
  const Feature* feature = featureNamed(name);
  return isKnownName(name) && !settings().hidden.contains(name) &&
         (feature == nullptr || !settings().hidden.contains(feature->restsOn));
}

void reportFeatures(VkPhysicalDeviceFeatures2& features) {
  for (const Feature& feature : kFeatures) {
    if (VkBool32* flag = flagIn(&features, feature)) {
      const bool isOwn = feature.restsOn == kFma || feature.restsOn == kPlacedMaps;
      *flag = offers(feature.name) && (isOwn || *flag != VK_FALSE);
    }
  }
}

std::set<std::string_view> enabledBy(const VkDeviceCreateInfo& info) {
  std::set<std::string_view> enabled;
  for (const char* name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
    check(offers(name) ? VK_SUCCESS : VK_ERROR_EXTENSION_NOT_PRESENT);
    enabled.insert(*std::ranges::find(kOtherNames, name));
  }
  VkPhysicalDeviceFeatures2 plain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                  const_cast<void*>(info.pNext)};
  const void* chain = info.pNext;
  if (info.pEnabledFeatures != nullptr) {
    plain.features = *info.pEnabledFeatures;
    chain = &plain;
  }
  for (const Feature& feature : kFeatures) {
    if (const VkBool32* flag = flagIn(chain, feature); flag != nullptr && *flag != VK_FALSE) {
      check(offers(feature.name) ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT);
      enabled.insert(feature.name);
    }
  }
  return enabled;
}

}  // namespace pretend
