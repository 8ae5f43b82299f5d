#pragma once

#include <optional>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

struct InterleavedStep {
  /// Takes the step's arguments for the first warp, and then a frame and an index for each other.
  /// Any arguments after those are unused.
  llvm::Function* step = nullptr;
  unsigned warps = 0;
};

/// A version of ResumableKernel::step for one point that runs several warps, an instruction of each
/// in turn. One warp's chain of dependent operations leaves the processor idle; several fill it,
/// and share the loads that they have in common.
///
/// There is none if the warps may branch differently, or if it would not pay.
std::optional<InterleavedStep> interleaveWarps(llvm::Function& step, uint32_t point,
                                               unsigned vectorBytes);

}  // namespace anywarp::compiler
