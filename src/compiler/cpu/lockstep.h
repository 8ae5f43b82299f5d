#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Has code for one thread use memory as a warp does: converged lanes all make an access before any
/// makes the next, and those that load from one address get one value, whatever other blocks store
/// meanwhile. GCC's OpenMP counts on both, as it runs each thread on all 32 lanes alike.
///
/// Leaves address-space tests to flatten.
void accessInLockstep(llvm::Function& function);

}  // namespace anywarp::compiler
