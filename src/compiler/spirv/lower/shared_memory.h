// All of these need resolved spaces.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

bool accessesSharedMemory(llvm::Function& kernel);

/// Moves shared memory to the workgroup's part of a buffer.
void spillSharedMemory(llvm::Function& kernel);

/// Turns the accesses to kSharedSpace into ones to kSharedArray.
void indexSharedMemory(llvm::Function& kernel);

}  // namespace anywarp::compiler::spirv
