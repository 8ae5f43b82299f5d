#pragma once

#include "device/vulkan/description.h"

namespace anywarp::vulkan {

/// Runs a few kernels that drivers are known to get wrong. Returns the description with the
/// measured traits, or with an obstacle.
Description selfTest(uint32_t number, Description description);

}  // namespace anywarp::vulkan
