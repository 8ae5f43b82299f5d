#pragma once

#include "engines/kernel_runner.h"

namespace anywarp::test {

/// A kernel with tangled control flow and one right answer: it has no race, and it always ends.
TestKernel randomKernel(uint64_t seed);

}  // namespace anywarp::test
