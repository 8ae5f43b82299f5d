#pragma once

#include "engines/kernel_runner.h"
#include "protocol/vulkan/abi.h"

namespace anywarp::test {

/// The device that ANYWARP_DEVICE names, and its traits.
Device& vulkanDevice();
vulkan::Traits deviceTraits();

/// Compiles for those traits, or for weaker ones, has spirv-val check the code, and runs it.
std::vector<uint32_t> runOnVulkan(const TestKernel& kernel,
                                  const vulkan::Traits& traits = deviceTraits(),
                                  MemoryKind kind = MemoryKind::Device, const Build& build = {});

}  // namespace anywarp::test
