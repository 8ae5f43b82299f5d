#pragma once

#include <optional>

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Makes atomic the weak loads that a loop may be waiting on. That is a race, but a GPU ends it: a
/// .cg load always sees other threads' stores, and a plain one does after a fence. Needs normalized
/// control flow, and comes before all that follows.
void markPolledLoads(llvm::Function& function);

/// Whether the loop's end may depend on what other threads write while it runs.
bool polls(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// Whether the loop may be unable to end until another thread writes. A compare-and-swap retry or a
/// work queue polls, but does not spin.
bool spins(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// Whether it spins, or polls and cannot be shown to end without another thread's write. That holds
/// of all locks, but also of some loops that never wait, such as a hash table's probing.
bool mayWait(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// For a loop that does no work but to poll: the values that steer it, which are all defined at its
/// latch. If two rounds leave them the same, it is waiting for another thread.
std::optional<llvm::SmallVector<llvm::Value*>> stateOfPoll(const llvm::Loop& loop,
                                                           const llvm::DominatorTree& dominators);

/// Puts a Yield on the back edge of every loop that polls. Needs normalized control flow.
void insertYields(llvm::Function& function);

/// Whether it is a barrier or a Yield.
bool suspends(const llvm::Instruction& instruction);

}  // namespace anywarp::compiler
