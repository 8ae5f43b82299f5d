#include <gtest/gtest.h>

#include "engines/random_kernel.h"

namespace anywarp::test {
namespace {

/// Every third kernel is specialized, every fourth is built for AVX2, every fifth as a draft, and
/// every sixteenth with no optimization.
Build warpBuild(uint64_t seed) {
  return {.engine = EngineChoice::Warp,
          .processor = seed % 4 == 3 ? "x86-64-v3" : "native",
          .disabled = seed % 16 == 2 ? "all" : settings().disabled,
          .dump = settings().dump,
          .drafting = seed % 5 == 4 ? Drafting::Always : Drafting::Never,
          .specializes = seed % 3 == 1};
}

testing::AssertionResult enginesAgree(uint64_t seed) {
  const TestKernel kernel = randomKernel(seed);
  const auto failure = [&] {
    return testing::AssertionFailure() << "seed " << seed << ", block " << kernel.block.x << ","
                                       << kernel.block.y << "," << kernel.block.z << ": ";
  };
  try {
    const auto expected = runKernel(kernel, {.engine = EngineChoice::Thread, .disabled = "all"});
    const auto actual = runKernel(kernel, warpBuild(seed));
    if (const std::string difference = differenceOf(expected, actual); !difference.empty()) {
      return failure() << difference << "\n" << kernel.ptx;
    }
  } catch (const Error& error) {
    return failure() << error.what() << "\n" << kernel.ptx;
  }
  return testing::AssertionSuccess();
}

TEST(RandomKernels, WarpEngineAgreesWithThreadEngine) {
  for (const uint64_t seed : randomSeeds(150)) {
    EXPECT_TRUE(enginesAgree(seed));
  }
}

TEST(RandomKernels, AreValidPtx) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const std::string ptx = randomKernel(seed).ptx;
    EXPECT_TRUE(accepts("'" PTXAS "' -arch=sm_80 -O0 -o /dev/null -", ptx)) << ptx;
  }
}

}  // namespace
}  // namespace anywarp::test
