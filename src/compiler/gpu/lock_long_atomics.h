#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// For a GPU that has no atomic operations of 64 bits in `space`, but loads and stores that many at
/// once. Each takes a lock, which its address chooses among the launch's Counters, and so do the
/// atomic stores beside them. So it assumes that no other launch runs meanwhile on that memory.
/// `blockNumber` keeps blocks from sharing the locks of shared memory. Needs resolved spaces, and
/// breaks normalized control flow.
void lockLongAtomics(llvm::Function& kernel, unsigned space,
                     llvm::function_ref<Expr(llvm::IRBuilderBase&)> blockNumber);

}  // namespace anywarp::compiler
