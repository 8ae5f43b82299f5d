#include "device/vulkan/matrix_units.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

namespace anywarp::vulkan {
namespace {

using gpu::MatrixElement;

std::optional<MatrixElement> elementOf(VkComponentTypeKHR type) {
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR:
      return MatrixElement::F16;
    case VK_COMPONENT_TYPE_FLOAT32_KHR:
      return MatrixElement::F32;
    case VK_COMPONENT_TYPE_SINT8_KHR:
      return MatrixElement::S8;
    case VK_COMPONENT_TYPE_UINT8_KHR:
      return MatrixElement::U8;
    case VK_COMPONENT_TYPE_SINT32_KHR:
      return MatrixElement::S32;
    case VK_COMPONENT_TYPE_UINT32_KHR:
      return MatrixElement::U32;
    default:
      return std::nullopt;
  }
}

std::optional<gpu::MatrixUnit> unitOf(const VkCooperativeMatrixPropertiesKHR& offer) {
  const auto a = elementOf(offer.AType);
  const auto b = elementOf(offer.BType);
  const auto sum = elementOf(offer.CType);
  const bool hasUsualSizes =
      std::ranges::all_of(std::array{offer.MSize, offer.NSize, offer.KSize},
                          [](uint32_t size) { return size >= 8 && std::has_single_bit(size); });
  if (!a || !b || !sum || offer.ResultType != offer.CType || !hasUsualSizes ||
      offer.saturatingAccumulation != VK_FALSE || offer.scope != VK_SCOPE_SUBGROUP_KHR) {
    return std::nullopt;
  }
  // Vulkan does not say how a negative factor gets into an unsigned sum.
  if (sum == MatrixElement::U32 && (a == MatrixElement::S8 || b == MatrixElement::S8)) {
    return std::nullopt;
  }
  return gpu::MatrixUnit{offer.MSize, offer.NSize, offer.KSize, *a, *b, *sum};
}

bool servesOurShaders(VkPhysicalDevice physical) {
  VkPhysicalDeviceCooperativeMatrixPropertiesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  VkPhysicalDeviceSubgroupSizeControlProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, &matrices};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  loader().vkGetPhysicalDeviceProperties2(physical, &all);
  // With subgroups of 16 lavapipe crashes on them, and would so fail the whole self-test.
  return (matrices.cooperativeMatrixSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
         subgroups.maxSubgroupSize != 16;
}

}  // namespace

std::vector<gpu::MatrixUnit> matrixUnitsOf(VkPhysicalDevice physical) {
  const auto query = loader().vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR;
  uint32_t count = 0;
  if (!servesOurShaders(physical) || query(physical, &count, nullptr) != VK_SUCCESS) {
    return {};
  }
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
  const VkCooperativeMatrixPropertiesKHR blank{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  std::vector offers(count, blank);
  if (query(physical, &count, offers.data()) != VK_SUCCESS) {
    return {};
  }
  std::vector<gpu::MatrixUnit> units;
  for (const VkCooperativeMatrixPropertiesKHR& offer : offers) {
    if (const std::optional<gpu::MatrixUnit> unit = unitOf(offer)) {
      units.push_back(*unit);
    }
  }
  return units;
}

}  // namespace anywarp::vulkan
