#pragma once

#include <vector>

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler::spirv {

struct SlottedShuffle {
  llvm::CallInst* call;
  uint32_t slot;  // which of its run's values it passes, in the order of their first use
};

using ShuffleRun = llvm::SmallVector<SlottedShuffle>;

/// Cuts all of a block's shuffles into runs. No other synchronization lies within one, and it
/// passes at most `mostValues`, which are all computed before its first shuffle.
std::vector<ShuffleRun> findShuffleRuns(llvm::BasicBlock& block, uint32_t mostValues);

}  // namespace anywarp::compiler::spirv
