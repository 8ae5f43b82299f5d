#pragma once

#include "gpu/gpu_under_test.h"

namespace anywarp::test {

std::vector<uint32_t> runOnAmd(const TestKernel& kernel, const Build& build,
                               MemoryKind kind = MemoryKind::Device);

}  // namespace anywarp::test
