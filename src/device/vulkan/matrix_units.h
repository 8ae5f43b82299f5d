#pragma once

#include "device/vulkan/loader.h"
#include "protocol/gpu_matrix.h"

namespace anywarp::vulkan {

/// The products of VK_KHR_cooperative_matrix that shaders can use. The device must have it.
std::vector<gpu::MatrixUnit> matrixUnitsOf(VkPhysicalDevice physical);

}  // namespace anywarp::vulkan
