#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Numbers blocks in the order in which they start, so that a block which waits for an earlier one
/// waits for one that runs. Leaves no Intrinsic::BlockIndex. `threadNumber` emits a word that is 0
/// in exactly one thread of each block. Breaks normalized control flow.
void numberBlocksByTickets(llvm::Function& kernel,
                           llvm::function_ref<Expr(llvm::IRBuilderBase&)> threadNumber);

}  // namespace anywarp::compiler
