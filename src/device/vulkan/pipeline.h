#pragma once

#include <map>
#include <string_view>

#include "device/vulkan/gpu.h"

namespace anywarp::vulkan {

/// Has the driver compile a shader, or takes what it compiled before from the disk.
/// `constants` are the values of the specialization constants, by id.
VkPipeline createPipeline(const Gpu& gpu, std::string_view spirv,
                          std::span<const uint32_t> constants, bool needsSubgroups);

/// What the driver tells of the machine code, such as "Instructions". The Gpu must keep statistics.
std::map<std::string, uint64_t> statisticsOf(const Gpu& gpu, VkPipeline pipeline);

}  // namespace anywarp::vulkan
