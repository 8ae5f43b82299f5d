#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Many kernels read a block's reduction from shared memory after a barrier, and later overwrite it
/// with no barrier between. That race is harmless on a GPU, whose warps leave a barrier together.
/// Here the first warp would write before the second had read, so this puts a Yield in front of
/// such stores, and returns those. It changes nothing for a kernel that has no race, and
/// does not assume that all warps come to the store.
llvm::SmallVector<llvm::CallInst*> letReadersGoFirst(llvm::Function& kernel,
                                                     const LaneAnalysis& analysis);

}  // namespace anywarp::compiler
