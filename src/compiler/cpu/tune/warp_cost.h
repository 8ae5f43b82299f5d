#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// A rough estimate, in cycles, for a warp's way through some code. A loop counts 16 times.
struct WarpCost {
  double latency = 0;     // of its chains of dependent operations
  double vectorWork = 1;  // how long the vector units take, if they never wait
  double work = 1;        // the same, with memory and scalar instructions
  unsigned warpsInRegisters = 1;

  /// How many warps it takes to keep the vector units busy, as far as the registers allow.
  unsigned warpsWanted() const;
};

WarpCost estimateWarpCost(llvm::Function& function, unsigned vectorBytes);

/// The blocks that can run without taking a branch that is marked as rare.
llvm::SetVector<const llvm::BasicBlock*> usualBlocks(const llvm::Function& function);

/// Whether some block has a chain of dependent operations too long for the processor to look past.
bool hasLongChain(const llvm::Function& function);

}  // namespace anywarp::compiler
