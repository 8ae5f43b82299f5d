#include "vulkan/test_device.h"

#include <gtest/gtest.h>

#include "device/registry/choice.h"
#include "support/bytes.h"

namespace anywarp::test {

Device& gpuUnderTest() {
  Device& device = *openDevices().front();
  if (device.target({}).backend != "vulkan") {
    fail(Status::NoDevice, "these tests need ANYWARP_DEVICE=vulkan");
  }
  return device;
}

vulkan::Traits deviceTraits() {
  return decode<vulkan::CompileOptions>(gpuUnderTest().target({}).options).traits;
}

std::vector<uint32_t> runOnVulkan(const TestKernel& kernel, const vulkan::Traits& traits,
                                  MemoryKind kind, const Build& build) {
  const vulkan::CompileOptions options{traits, {kernel.block.x, kernel.block.y, kernel.block.z}};
  const CompiledKernel compiled = compileFor({"vulkan", encode(options)}, kernel, build);
  const auto program = decode<vulkan::Program>(compiled.code);
  for (const std::string& spirv : {program.resident.spirv, program.spilled.spirv}) {
    if (std::getenv("SPIRV_VAL") != nullptr && !spirv.empty()) {
      EXPECT_TRUE(accepts(R"("$SPIRV_VAL" --target-env vulkan1.3 -)", spirv));
    }
  }
  return runOn(gpuUnderTest(), kernel, compiled, kind);
}

bool usesCores(const TestKernel& kernel, const vulkan::Traits& traits) {
  const vulkan::CompileOptions options{traits, {kernel.block.x, 1, 1}};
  const auto program =
      decode<vulkan::Program>(compileFor({"vulkan", encode(options)}, kernel, {}).code);
  return program.resident.spirv.find("SPV_KHR_cooperative_matrix") != std::string::npos;
}

std::vector<uint32_t> runOnGpu(const TestKernel& kernel, MemoryKind kind) {
  return runOnVulkan(kernel, deviceTraits(), kind);
}

// The device's own warps, and those of a GPU with subgroups of 32 and of 64, scaled down.
ResultsByLayout runInEachLayout(const TestKernel& kernel) {
  vulkan::Traits traits = deviceTraits();
  ResultsByLayout results;
  for (const uint32_t width :
       {kWarpSize, std::min(traits.subgroupSize, kWarpSize), traits.subgroupSize / 2}) {
    traits.warpWidth = width;
    results[formatted("warps of {}", width)] = runOnVulkan(kernel, traits);
  }
  return results;
}

// Lavapipe's are only right with subgroups of 8. There, the self-test must not lose them.
bool shouldHaveMatrixCores() {
  const vulkan::Traits traits = deviceTraits();
  return !traits.matrixUnits.empty() || (!traits.hardware && traits.subgroupSize == 8);
}

bool usesMatrixCores(const TestKernel& kernel) { return usesCores(kernel, deviceTraits()); }

}  // namespace anywarp::test
