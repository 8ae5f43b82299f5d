#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Whether the loop's end may depend on what other threads write while it runs.
bool polls(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// Whether the loop may be unable to end until another thread writes. A compare-and-swap retry or a
/// work queue polls, but does not spin.
bool spins(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// Puts a Yield on the back edge of every loop that polls. Needs normalized control flow.
void insertYields(llvm::Function& function);

/// Whether it is a barrier or a Yield.
bool suspends(const llvm::Instruction& instruction);

}  // namespace anywarp::compiler
