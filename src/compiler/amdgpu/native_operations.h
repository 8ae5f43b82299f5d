#pragma once

#include "compiler/amdgpu/waves.h"

namespace anywarp::compiler::amdgpu {

/// Replaces the operations (see kOperationPrefix) that the target has instructions for. With
/// `flushesFloats`, the kernel runs with subnormal floats flushed.
void useNativeOperations(llvm::Module& module, const Waves& waves, bool flushesFloats);

}  // namespace anywarp::compiler::amdgpu
