#pragma once

#include <memory>

#include "device/gpu/hardware.h"
#include "device/vulkan/physical_device.h"

namespace anywarp::vulkan {

/// Kernels are compiled for the traits among its facts.
std::unique_ptr<gpu::Hardware> openHardware(const PhysicalDevice& physical);

}  // namespace anywarp::vulkan
