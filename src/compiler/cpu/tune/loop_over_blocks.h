// `loop-over-blocks`: one call runs several blocks of a row of the grid, so that what they have in
// common is done once. That includes *early* loads at the same addresses in each, such as those of
// the vector that a matrix multiplies.
//
// It assumes that the blocks do not interact: any of them might then have made its early loads
// before another's first store.
#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// In thread IR, marks the weak loads of global memory that come before any store or
/// synchronization.
void markEarlyLoads(llvm::Function& kernel);

/// The kind of that mark, which goes to all warp code that is written for the load.
unsigned earlyLoadMetadata(llvm::LLVMContext& context);

/// Makes a cpu::BlockEntry run the blocks up to Block::runEnd. No warp may bail out.
void loopOverBlocks(llvm::Function& entry);

}  // namespace anywarp::compiler
