#pragma once

#include "compiler/amdgpu/native.h"

namespace anywarp::compiler::amdgpu {

/// Whether any function reads the word of the launch's record at that offset.
bool readsLaunchWord(const llvm::Module& module, size_t offset);

/// Replaces the kernel by one of the target's, whose argument is the launch's record, and each
/// launch word by a load from that. The module must have the target's data layout.
llvm::Function& makeKernel(llvm::Function& kernel);

}  // namespace anywarp::compiler::amdgpu
