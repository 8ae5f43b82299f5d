#pragma once

#include <optional>

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {

/// What an optimistic step returns, having done nothing, if its assumptions do not hold.
inline constexpr uint32_t kAssumptionFailed = -1;

struct OptimisticStep {
  /// Takes the step's arguments for the first warp, and then a frame and an index for each other.
  /// Any arguments after those are unused.
  llvm::Function* step = nullptr;
  unsigned warps = 0;
};

/// A faster version of ResumableKernel::step for one point and for the usual warp: one that is well
/// inside the bounds that the kernel tests, and takes no rare branch. It needs no masks for those
/// tests, and may run several warps at once. There is none if it would not pay.
///
/// It tests all that it assumes, and gives up only before its first effect on memory.
std::optional<OptimisticStep> makeOptimisticStep(const Pipeline& pipeline, llvm::Function& step,
                                                 uint32_t point, unsigned vectorBytes);

}  // namespace anywarp::compiler
