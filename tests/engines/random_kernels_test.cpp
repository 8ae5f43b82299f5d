// RANDOM_KERNELS=FIRST,COUNT chooses the seeds, for a longer run or to repeat a failure.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <ranges>
#include <sstream>

#include "engines/random_kernel.h"

namespace anywarp::test {
namespace {

auto seeds() {
  uint64_t first = 0;
  uint64_t count = 150;
  if (const char* text = std::getenv("RANDOM_KERNELS")) {
    char comma = 0;
    std::istringstream(text) >> first >> comma >> count;
  }
  return std::views::iota(first, first + count);
}

/// Every fourth kernel is built for AVX2, and every sixteenth with no optimization.
Build warpBuild(uint64_t seed) {
  return {.engine = EngineChoice::Warp,
          .processor = seed % 4 == 3 ? "x86-64-v3" : "native",
          .disabled = seed % 16 == 2 ? "all" : settings().disabled,
          .dump = settings().dump};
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
    const auto [wanted, got] = std::ranges::mismatch(expected, actual);
    if (wanted != expected.end()) {
      return failure() << "word " << wanted - expected.begin() << " is " << *got << ", not "
                       << *wanted << "\n"
                       << kernel.ptx;
    }
  } catch (const Error& error) {
    return failure() << error.what() << "\n" << kernel.ptx;
  }
  return testing::AssertionSuccess();
}

TEST(RandomKernels, WarpEngineAgreesWithThreadEngine) {
  for (const uint64_t seed : seeds()) {
    EXPECT_TRUE(enginesAgree(seed));
  }
}

TEST(RandomKernels, AreValidPtx) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const std::string ptx = randomKernel(seed).ptx;
    // NOLINTNEXTLINE(bugprone-command-processor): a fixed command.
    FILE* assembler = popen("'" PTXAS "' -arch=sm_80 -O0 -o /dev/null -", "w");
    ASSERT_NE(assembler, nullptr);
    EXPECT_EQ(std::fwrite(ptx.data(), 1, ptx.size(), assembler), ptx.size());
    EXPECT_EQ(pclose(assembler), 0) << ptx;
  }
}

}  // namespace
}  // namespace anywarp::test
