#include "vulkan/test_device.h"

#include <gtest/gtest.h>

#include "device/registry/choice.h"
#include "support/bytes.h"

namespace anywarp::test {

Device& vulkanDevice() {
  Device& device = *openDevices().front();
  if (device.target({}).backend != "vulkan") {
    fail(Status::NoDevice, "these tests need ANYWARP_DEVICE=vulkan");
  }
  return device;
}

vulkan::Traits deviceTraits() {
  return decode<vulkan::CompileOptions>(vulkanDevice().target({}).options).traits;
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
  return runOn(vulkanDevice(), kernel, compiled, kind);
}

}  // namespace anywarp::test
