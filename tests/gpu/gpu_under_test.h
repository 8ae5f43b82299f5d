// What the tests of this folder need of a GPU. Each driver's folder of tests defines it.
#pragma once

#include <map>

#include "engines/kernel_runner.h"

namespace anywarp::test {

/// The device that ANYWARP_DEVICE names.
Device& gpuUnderTest();

/// Never on the CPU instead: a refusal is thrown.
std::vector<uint32_t> runOnGpu(const TestKernel& kernel, MemoryKind kind = MemoryKind::Device);

/// A layout is a way for warps to lie in the hardware's groups of lanes.
using ResultsByLayout = std::map<std::string, std::vector<uint32_t>>;
ResultsByLayout runInEachLayout(const TestKernel& kernel);

bool shouldHaveMatrixCores();
bool usesMatrixCores(const TestKernel& kernel);

}  // namespace anywarp::test
