#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Replaces allocas with addresses in the warp's local memory, and returns its bytes for each lane.
///
/// With `interleave`, a variable whose accesses are all traced keeps element i of all lanes side by
/// side, so that a uniform index is a contiguous access. Any other gives each lane a copy in a row.
/// So does one with an access that might be misaligned. It assumes that none leaves its variable.
uint32_t placeLocals(llvm::Function& function, bool interleave);

}  // namespace anywarp::compiler
