#pragma once

#include "gpu/gpu_under_test.h"
#include "protocol/vulkan/abi.h"

namespace anywarp::test {

vulkan::Traits deviceTraits();

/// Compiles for those traits, or for weaker ones, and runs the code. If the variable SPIRV_VAL
/// names that tool, it checks the code first.
std::vector<uint32_t> runOnVulkan(const TestKernel& kernel,
                                  const vulkan::Traits& traits = deviceTraits(),
                                  MemoryKind kind = MemoryKind::Device, const Build& build = {});

bool usesCores(const TestKernel& kernel, const vulkan::Traits& traits);

}  // namespace anywarp::test
