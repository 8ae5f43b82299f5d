#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Code for a block of one warp often leaves out the barriers around its shared memory, as the
/// lanes of NVIDIA's warps run in step. Those of a warp that spans several of a GPU's own do not,
/// so this puts a WarpSync wherever shared memory is read after it was written, or the reverse.
void keepLanesInStep(llvm::Function& kernel);

/// Older code counts on a warp's lanes making their volatile accesses to shared memory in step.
void keepVolatileAccessesInStep(llvm::Function& kernel);

}  // namespace anywarp::compiler
