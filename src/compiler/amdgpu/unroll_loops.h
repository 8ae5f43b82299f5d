#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler::amdgpu {

/// Unrolls small loops of a constant number of rounds altogether. nvcc leaves some of them to
/// ptxas, and others depend on the block's size. Such a loop has one exit, which all lanes take
/// together, so they still meet where they did. It assumes nothing of the kernel.
void unrollLoops(llvm::Function& function);

}  // namespace anywarp::compiler::amdgpu
