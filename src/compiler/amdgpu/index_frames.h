#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler::amdgpu {

/// States the place of each aligned word in a small frame as one index of words. Only then does the
/// target keep an array with varying indices in registers. InstCombine would undo it.
void indexFrames(llvm::Function& function);

}  // namespace anywarp::compiler::amdgpu
