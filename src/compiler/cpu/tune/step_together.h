#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// The innermost loops that go through global memory in steps of the grid's size, with no barrier.
llvm::SmallVector<const llvm::Loop*> gridStrideLoops(llvm::Function& kernel,
                                                     const llvm::LoopInfo& loops);

/// Puts a Yield at the top of each grid-stride loop, so that a block's warps take its iterations in
/// turns. One warp alone would touch two cache lines and then leap, which no prefetcher follows.
/// It assumes that no warp waits for another in the loop; they may leave it at different times.
/// Returns the calls. Needs normalized control flow.
llvm::SmallVector<llvm::CallInst*> stepThroughGridTogether(llvm::Function& kernel);

}  // namespace anywarp::compiler
