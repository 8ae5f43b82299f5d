#pragma once

#include "compiler/amdgpu/native.h"

namespace anywarp::compiler::amdgpu {

/// Replaces the operations (see kOperationPrefix) that the target has instructions for. With
/// `flushesFloats`, the kernel runs with subnormal floats flushed.
void useNativeOperations(llvm::Module& module, const Target& target, bool flushesFloats);

}  // namespace anywarp::compiler::amdgpu
