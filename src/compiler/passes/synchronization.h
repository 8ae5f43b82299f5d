// What an instruction of thread IR has to do with other threads.
#pragma once

#include <optional>

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// An instruction at which lanes wait for each other.
struct Synchronization {
  /// Lanes at any two instructions of one kind meet. All barriers are of the kind Barrier.
  Intrinsic kind = Intrinsic::Barrier;
  llvm::Value* members = nullptr;  // null if it is the whole warp
};

/// A call to an operation that is made of shuffles, such as mma, counts as one for the whole warp.
std::optional<Synchronization> synchronizationOf(const llvm::Instruction& instruction);

/// The lanes that an instruction waits for, from the fewest.
enum class Participants : uint8_t { Alone, Named, WholeWarp, Block };
Participants participantsOf(const llvm::Instruction& instruction);

/// Of a barrier: whether it is barrier.cluster's arrival or wait.
bool isClusterBarrier(const llvm::Instruction& barrier);

/// The function that it calls, if that has a body.
const llvm::Function* calledDefinition(const llvm::Instruction& instruction);

/// The space that it may write to, which for a call is the generic one.
std::optional<unsigned> writtenSpace(const llvm::Instruction& instruction);

/// Whether another thread may read what it writes.
bool writesForOthers(const llvm::Instruction& instruction);

inline bool isSharedAmongThreads(unsigned space) {
  return space != kLocalSpace && space != kConstantSpace;
}

inline bool mayAlias(unsigned firstSpace, unsigned secondSpace) {
  return firstSpace == secondSpace || firstSpace == kGenericSpace || secondSpace == kGenericSpace;
}

}  // namespace anywarp::compiler
