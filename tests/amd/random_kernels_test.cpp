#include <gtest/gtest.h>

#include "amd/test_device.h"
#include "engines/random_kernel.h"

namespace anywarp::test {
namespace {

// Some seeds use managed memory, some spill their shared memory, and some are not optimized.
TEST(RandomKernels, AgreeWithTheThreadEngine) {
  constexpr uint32_t kHugeSharedBytes = 100 << 10;
  for (const uint64_t seed : randomSeeds(25)) {
    SCOPED_TRACE(formatted("seed {}", seed));
    TestKernel kernel = randomKernel(seed);
    const auto expected = runKernel(kernel, {.engine = EngineChoice::Thread, .disabled = "all"});
    kernel.dynamicSharedBytes = seed % 5 == 4 ? kHugeSharedBytes : 0;
    const Build build{.disabled = seed % 8 == 2 ? "all" : settings().disabled,
                      .dump = settings().dump};
    try {
      const auto actual =
          runOnAmd(kernel, build, seed % 3 == 1 ? MemoryKind::Managed : MemoryKind::Device);
      EXPECT_EQ(differenceOf(expected, actual), "") << kernel.ptx;
    } catch (const Error& error) {
      ADD_FAILURE() << error.what() << "\n" << kernel.ptx;
    }
  }
}

}  // namespace
}  // namespace anywarp::test
