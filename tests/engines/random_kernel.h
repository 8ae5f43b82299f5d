#pragma once

#include "engines/kernel_runner.h"

namespace anywarp::test {

struct KernelFeatures {
  bool recursion = true;
  uint32_t warpWidth = 32;  // warp operations stay within aligned groups of this many lanes
};

/// A kernel with tangled control flow and one right answer: it has no race, and it always ends.
TestKernel randomKernel(uint64_t seed, KernelFeatures features = {});

/// RANDOM_KERNELS=FIRST,COUNT chooses others, for a longer run or to repeat a failure.
std::vector<uint64_t> randomSeeds(uint64_t usualCount);

}  // namespace anywarp::test
