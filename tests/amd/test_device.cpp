#include "amd/test_device.h"

#include <gtest/gtest.h>

#include "device/registry/choice.h"
#include "protocol/amd/abi.h"
#include "support/bytes.h"

namespace anywarp::test {
namespace {

CompiledKernel compileForAmd(const TestKernel& kernel, const Build& build) {
  constexpr uint32_t kMostStaticBytes = 8 << 10;  // of any test's kernel
  const LaunchClass launches{
      .block = kernel.block,
      .mostSharedBytes = LaunchClass::sharedStepFor(kMostStaticBytes + kernel.dynamicSharedBytes)};
  return compileFor(gpuUnderTest().target(launches), kernel, build);
}

}  // namespace

Device& gpuUnderTest() {
  Device& device = *openDevices().front();
  if (device.target({}).backend != amd::kBackend) {
    fail(Status::NoDevice, "these tests need ANYWARP_DEVICE=amd");
  }
  return device;
}

std::vector<uint32_t> runOnAmd(const TestKernel& kernel, const Build& build, MemoryKind kind) {
  return runOn(gpuUnderTest(), kernel, compileForAmd(kernel, build), kind);
}

std::vector<uint32_t> runOnGpu(const TestKernel& kernel, MemoryKind kind) {
  return runOnAmd(kernel, {.disabled = settings().disabled, .dump = settings().dump}, kind);
}

// The compiler chooses the layout, and the targets differ in theirs.
ResultsByLayout runInEachLayout(const TestKernel& kernel) {
  return {{"its own", runOnGpu(kernel)}};
}

bool shouldHaveMatrixCores() {
  const std::string target = decode<amd::CompileOptions>(gpuUnderTest().target({}).options).target;
  return target != "gfx906" && target != "gfx1030";
}

bool usesMatrixCores(const TestKernel& kernel) {
  testing::internal::CaptureStderr();
  compileForAmd(kernel, {.dump = "assembly"});
  const std::string code = testing::internal::GetCapturedStderr();
  return code.find("v_mfma_") != std::string::npos || code.find("v_wmma_") != std::string::npos;
}

}  // namespace anywarp::test
