#pragma once

#include <map>
#include <string_view>

#include "device/vulkan/logical_device.h"

namespace anywarp::vulkan {

/// Has the driver compile a shader, or takes what it compiled before from the disk.
/// `constants` are the values of the specialization constants, by id.
VkPipeline createPipeline(const LogicalDevice& device, std::string_view spirv,
                          std::span<const uint32_t> constants, bool needsSubgroups);

/// What the driver tells of the machine code, such as "Instructions". The device must keep
/// statistics.
std::map<std::string, uint64_t> statisticsOf(const LogicalDevice& device, VkPipeline pipeline);

}  // namespace anywarp::vulkan
