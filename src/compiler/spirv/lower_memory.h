#pragma once

#include "compiler/spirv/flatten_pointers.h"

namespace anywarp::compiler::spirv {

/// Gives each access to a generic address a space, or a branch to one access for each that it may
/// have, and translates the addresses that may be of pinned or managed memory. Afterwards accesses
/// are to kBufferSpace, kSharedSpace and kLocalArray, and loads and stores are of integers.
void resolveSpaces(llvm::Function& kernel, const MemoryUse& use);

bool accessesSharedMemory(llvm::Function& kernel);

/// Moves shared memory to the workgroup's part of a buffer.
void spillSharedMemory(llvm::Function& kernel);

/// Turns the accesses to kSharedSpace into ones to kSharedArray.
void indexSharedMemory(llvm::Function& kernel);

}  // namespace anywarp::compiler::spirv
