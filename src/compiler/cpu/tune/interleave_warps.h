#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

inline constexpr unsigned kMostInterleavedWarps = 4;

/// What each warp must do for itself. Warps that run in step also see the same memory.
llvm::SmallVector<llvm::Instruction*> instructionsOfEachWarp(llvm::Function& region);

/// For a value of the first warp, those of the others.
using WarpCopies = llvm::DenseMap<llvm::Value*, llvm::SmallVector<llvm::Value*, 3>>;

/// Makes an OptimisticStep run several warps, an instruction of each in turn. One warp's chain of
/// dependent operations leaves the processor idle; several fill it, and share the loads that they
/// have in common. Branches go by the first warp.
///
/// It assumes that the warps take the same branches, and that none can tell the order in which they
/// run: an instruction that is the same for all runs once, and another warp's store may come
/// between any load and any store. So the region holds no call and no atomic access, and whatever
/// reads memory in order to write it back is atomic, or is still one instruction.
WarpCopies interleaveWarps(llvm::Function& region, unsigned warps);

}  // namespace anywarp::compiler
