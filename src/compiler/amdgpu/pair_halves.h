#pragma once

#include "compiler/amdgpu/native.h"

namespace anywarp::compiler::amdgpu {

/// Thread IR has only scalars. Where two halves are joined in a word and both come from the same
/// arithmetic, as those of .f16x2 do, this makes that one operation on a vector.
void pairHalves(llvm::Function& function);

}  // namespace anywarp::compiler::amdgpu
