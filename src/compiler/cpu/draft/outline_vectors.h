// LLVM's time goes into vector instructions, at some hundred microseconds each. A kernel has
// thousands, but of few kinds.
#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Whether LLVM would take long enough over the module for a draft to be worth its slower run.
bool deservesDraft(const llvm::Module& module);

/// Moves the vectors of each large function to the stack, and turns their instructions into calls
/// of one routine for each kind. Returns those functions, in which only scalar code is left.
/// It assumes nothing: each routine does what the instructions did.
llvm::SmallVector<llvm::Function*> outlineVectors(llvm::Module& module);

}  // namespace anywarp::compiler
