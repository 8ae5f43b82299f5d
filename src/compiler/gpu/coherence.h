// A GPU's first cache is not coherent, and a load that must see another thread's store goes round
// it. Most barriers only pass shared memory between threads, and many loads are of memory that
// nobody writes.
#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Moves the loads with kReadOnlyMetadata to kConstantSpace, as LLVM's passes drop metadata.
void separateReadOnlyLoads(llvm::Function& function);

/// Says that no thread writes what a load of kBufferSpace reads, while the kernel runs.
void markReadOnly(llvm::Instruction& load);
bool isReadOnly(const llvm::Instruction& access);

/// What a barrier must do for global memory.
enum class GlobalOrdering : uint8_t {
  None,
  Order,       // keep loads before it ahead of stores after it
  Visibility,  // also let the stores before it be seen after it
};

/// A set of these.
enum GlobalEffect : uint8_t { kReadsGlobal = 1, kWritesGlobal = 2 };

/// For each instruction that `isBarrier`, judged by what can come before it and after it. Any two
/// addresses are taken to be the same. An atomic access or a fence counts as a write, since it can
/// pass on what other blocks have written. `effectsOfCall` knows the target's own instructions.
/// Needs resolved spaces, and every path that a thread takes to a barrier: one that exits and then
/// counts as arrived must have an edge there.
llvm::SmallVector<std::pair<llvm::Instruction*, GlobalOrdering>> findGlobalOrderings(
    llvm::Function& kernel, llvm::function_ref<bool(const llvm::Instruction&)> isBarrier,
    llvm::function_ref<unsigned(const llvm::Instruction&)> effectsOfCall);

}  // namespace anywarp::compiler
