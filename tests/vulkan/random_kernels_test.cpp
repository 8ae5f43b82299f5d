#include <gtest/gtest.h>

#include "engines/random_kernel.h"
#include "vulkan/test_device.h"

namespace anywarp::test {
namespace {

/// More than any device has, so that it is spilled.
constexpr uint32_t kHugeSharedBytes = 100 << 10;

/// Some seeds use managed memory, some spill their shared memory, and some are not optimized.
void compareWithThreadEngine(uint32_t warpWidth, uint64_t usualCount) {
  vulkan::Traits traits = deviceTraits();
  traits.warpWidth = warpWidth;
  for (const uint64_t seed : randomSeeds(usualCount)) {
    SCOPED_TRACE(formatted("seed {}, warps of {}", seed, warpWidth));
    TestKernel kernel = randomKernel(seed, {.recursion = false, .warpWidth = warpWidth});
    const auto expected = runKernel(kernel, {.engine = EngineChoice::Thread, .disabled = "all"});
    kernel.dynamicSharedBytes = seed % 5 == 4 ? kHugeSharedBytes : 0;
    try {
      const auto actual =
          runOnVulkan(kernel, traits, seed % 3 == 1 ? MemoryKind::Managed : MemoryKind::Device,
                      {.disabled = seed % 8 == 2 ? "all" : "", .dump = settings().dump});
      EXPECT_EQ(differenceOf(expected, actual), "") << kernel.ptx;
    } catch (const Error& error) {
      ADD_FAILURE() << error.what() << "\n" << kernel.ptx;
    }
  }
}

TEST(RandomKernels, AgreeWithTheThreadEngine) { compareWithThreadEngine(32, 15); }

// What a GPU with subgroups of 32 runs, scaled down.
TEST(RandomKernels, AgreeWithAWarpToASubgroup) {
  compareWithThreadEngine(std::min(deviceTraits().subgroupSize, 32U), 8);
}

// The same for subgroups of 64.
TEST(RandomKernels, AgreeWithTwoWarpsToASubgroup) {
  compareWithThreadEngine(deviceTraits().subgroupSize / 2, 8);
}

}  // namespace
}  // namespace anywarp::test
