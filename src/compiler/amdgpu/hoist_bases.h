#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler::amdgpu {

/// nvcc writes `(pointer + row)[i]` as `pointer + ((row + i) << 2)`. Where only `i` changes in a
/// loop, this adds up the rest before it. The sums wrap around as they did, so it assumes nothing.
void hoistBases(llvm::Function& function);

}  // namespace anywarp::compiler::amdgpu
